# What pg_preflight prints to be pasted is pasted, and then it finds nothing.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Preflight qw(preflight);
use Test::More;
use Uncontended::Sys::Files qw(make_dir write_file);
use Uncontended::Sys::Run   qw(find_program run);

my ($stock, $patched) = @ENV{qw(STOCK_PREFIX PATCHED_PREFIX)};
my $tmp = PostgreSQL::Test::Utils::tempdir_short;
my $node = PostgreSQL::Test::Cluster->new('main', install_path => $patched);
my $data = $node->data_dir;

# Locales are made in a folder of ours, and not among the system's.
$ENV{LOCPATH} = make_dir("$tmp/locales");
write_file("$tmp/bin/localedef",
		qq{#!/bin/sh\nexec }
	  . find_program('localedef')
	  . qq{ "\$1" "\$2" "\$3" "\$4" "\$5" "\$LOCPATH/\$6"\n});
chmod 0755, "$tmp/bin/localedef";

sub paste_cures ($output)
{
	my @cures = $output =~ /^  - (.*):\n +(.*)$/mg;

	while (my ($finding, $command) = splice @cures, 0, 2)
	{
		my ($database) = $finding =~ /\Adatabase "(.*?)".* that database\z/;

		$finding =~ /in a shell\z/
		  ? run([ 'sh', '-ec', $command ],
			env => { PATH => "$tmp/bin:$ENV{PATH}" })
		  : $node->safe_psql($database // 'postgres', $command);
	}
	return;
}

# The findings about a move to $target match, and their cures are enough.
sub cured ($name, $target, @findings)
{
	my $output = preflight($patched, $data, "--to=$target");
	my ($found) = $output =~ /\A1\n.*^Would stop(.*?)^Could not check/ms;

	like($found, $_, "$name: $_") for @findings;
	paste_cures($output);
	like(preflight($patched, $data, "--to=$target"),
		qr/\A0\n/, "$name: cured");
	return;
}

$node->init(extra => [qw(--no-locale --encoding=UTF8)]);
$node->append_conf('postgresql.conf', "include 'it''s mine.conf'");
write_file("$data/it's mine.conf", '');
$node->start;

# What older releases stored.
$node->safe_psql(
	'postgres', q{
	CREATE ROLE "a clerk's" LOGIN;
	CREATE DATABASE "a shop's";
	INSERT INTO pg_db_role_setting VALUES
		(0, '"a clerk''s"'::regrole, '{track_lwlocks=on,uncontended.row_queeu=off}'),
		((SELECT oid FROM pg_database WHERE datname ~ 'shop'), 0, '{uncontended.no_such_thing=1}')}
);
write_file("$data/it's mine.conf", <<'END');
wal_insert_locks = 4
  WAL_Insert_Locks 16 # wal_insert_locks, again
uncontended.flush_qeue = off
uncontented.drop_scan = off
uncontended.gone_for_good = 1
uncontended.notify_filter = on
application.colour = blue
bonjour = on
END

unlike(preflight($patched, $data),
	qr/notify_filter|colour/,
	"a right name is no finding, nor is an application's own");
cured(
	'names for ours',
	$patched,
	qr/conf:3: uncontended.flush_qeue: .* uncontended.flush_queue,/,
	qr/conf:4: uncontented.drop_scan: .* uncontended.drop_scan,/,
	qr/conf:5: uncontended.gone_for_good: .*take it out/,
	qr/conf:8: bonjour/,
	qr/"a clerk's": uncontended.row_queeu/,
	qr/"a shop's": uncontended.no_such_thing/);
cured(
	'names for stock',
	$stock,
	qr/conf:1: wal_insert_locks.*conf:2: wal_insert_locks/s,
	qr/"a clerk's": track_lwlocks/);

$node->restart;
is( $node->safe_psql(
		'postgres',
		join(';',
			map { "SHOW uncontended.$_" }
			  qw(wal_insert_locks flush_queue drop_scan track_lwlocks row_queue)
		),
		extra_params => ["--username=a clerk's"]),
	"16\noff\noff\non\noff",
	'the renamed settings are in force');

$node->safe_psql(
	"a shop's", q{
	CREATE COLLATION "my order" (provider = builtin, locale = 'C.UTF-8', version = '0');
	CREATE TABLE names (name text COLLATE "my order" PRIMARY KEY);
	CREATE DATABASE "old one" TEMPLATE template0
		LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8' COLLATION_VERSION '0'});
cured(
	'versions of locales',
	$patched,
	qr/"a shop's": locale "C.UTF-8" of builtin is version 1/,
	qr/"old one": locale "C.UTF-8" of builtin is version 1/);

# As after a move to a machine that lacks the locale.
my $lose = q{UPDATE pg_database SET datctype = 'de_DE.UTF-8'};
my $lost = qr/locale "de_DE.UTF-8"/;

$node->safe_psql('postgres', "$lose WHERE datname ~ 'shop'");
like(
	preflight($patched, $data),
	qr/\A1\n.*Would stop[^\n]*\n  - database "a shop's": $lost/s,
	'the locale of one database');
$node->safe_psql('postgres', $lose);
$node->stop;
cured('the locale of them all', $patched, $lost);

done_testing();
