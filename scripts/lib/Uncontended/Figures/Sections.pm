package Uncontended::Figures::Sections;

# What "make figures" measures, and the saving of it in figures/.
#
# Each cell is measured once, and what comes out is what is saved.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use JSON::PP;
use List::Util qw(pairkeys);
use POSIX      qw(strftime);
use Uncontended::Build::Tree;
use Uncontended::Compare::Comparison qw(run_comparison);
use Uncontended::Compare::Machine    qw(describe_machine);
use Uncontended::Compare::Plan       qw(parse_options);
use Uncontended::Figures::Ablation   qw(ablation_rows);
use Uncontended::Figures::Clients    qw(client_rows);
use Uncontended::Figures::Counts     qw(count_rows);
use Uncontended::Figures::Driver     qw(driver_rows);
use Uncontended::Figures::HugePages  qw(huge_page_rows with_reserved_pages);
use Uncontended::Figures::Micro      qw(limit_rows micro_rows);
use Uncontended::Figures::Truth      qw(truth_rows);
use Uncontended::Stack::Project      qw(log_path root);
use Uncontended::Sys::Command        qw(fail);
use Uncontended::Sys::Files
  qw(decode_bytes read_file remove_dir user_path write_file);

our @EXPORT_OK = qw(section_names measure_sections);

my ($stock, $patched) =
  map { user_path($ENV{ uc $_ } || root() . "/build/$_") } qw(stock patched);
my $now = strftime('%Y%m%d-%H%M%S', localtime);
my $out = user_path($ENV{OUT} || root() . "/pgbench-compare-figures-$now");
my $disk = $ENV{DISK} || '/var/tmp';
my @on_disk = ('--wal-dir', $disk);
my $buffers = '--set=wal_buffers=128kB,16MB';

# Paths become relative to the project, and say nothing of this machine.
sub publish ($file, $data)
{
	my $root = root();
	my $json = JSON::PP->new->canonical->latin1->encode($data);

	write_file("$root/figures/$file",
		$json =~ s{\Q$root\E/}{}gr =~ s/\},\{/},\n{/gr . "\n");
	return;
}

# The options are words, as on a command line; paths follow them.
sub compare ($name, $options = '', @paths)
{
	my @sides = ('--base', $stock, '--test', $patched, '--out', "$out/$name");
	my $file = "$name/results.json";

	run_comparison(parse_options(@sides, words($options), @paths));
	return publish($file, decode_bytes(read_file("$out/$file")));
}

sub table ($name, @rows)
{
	my %table = (machine => describe_machine({}), rows => \@rows);

	return publish("$name.json",
		{ %table, started => strftime('%FT%TZ', gmtime) });
}

# A word that follows no option names a workload.
sub words ($options)
{
	return map { /\A-/ ? $_ : ('--workload', $_) } split ' ', $options;
}

sub shares ()
{
	my @wal = map { "wal/$_" } qw(lock-free batch wait claim skip crc);

	return ablation_rows(
		"$out/shares",
		[ \@wal, words("wal-1m $buffers --rounds=4 --time=0.3") ],
		[ ['wal/wake-writer'], words('wide-insert --rounds=6'), @on_disk ]);
}

# One column of the table of ordinary transactions.
sub ordinary_column ($name, $base, $test, @more)
{
	my @sides = ('--base', $base, '--test', $test, @more);
	my $size = '--scale=25 --rounds=6';

	compare("$name-few",
		"select-only select-only-prepared tpcb-like partition-join $size",
		@sides);
	compare("$name-many", "select-only-prepared --clients=200 $size", @sides);
	return;
}

sub ordinary ()
{
	my ($plain_stock, $plain) =
	  map { Uncontended::Build::Tree->optimised($_, 'plain')->installed }
	  qw(stock patched);
	my $guided =
	  Uncontended::Build::Tree->optimised(qw(patched pgo))->installed;
	my @reserved =
	  map { "--set-$_" } qw(base=huge_pages=off test=huge_pages=on);

	ordinary_column(patches => $plain_stock, $plain);
	ordinary_column(compiler => $plain, $guided);
	ordinary_column(both => $plain_stock, $guided);
	remove_dir(root() . "/figures/reserved-$_") for qw(few many);
	with_reserved_pages(
		700,
		sub () {
			ordinary_column(
				reserved => $plain_stock,
				$plain_stock, @reserved);
		}) or say 'Huge pages cannot be reserved here';
	compare(
		'untrained',
		'window recursive text-search numeric nearest --clients=2 --rounds=6 --time=0.6',
		'--base',
		$plain,
		'--test',
		$guided);
	return;
}

my %drivers = (
	stock => $stock,
	patched => $patched,
	log => log_path('measure-pgbench'));
my @sections = (
	headline => [],
	commit => [ 'notify --flush-delay=0 --rounds=6', @on_disk ],
	alone =>
	  ['notify insert hot-row tpcb-like --clients=1 --rounds=6 --time=0.6'],
	clients => sub () { client_rows($stock, $patched) },
	scale => ['index-join partitions subtransactions drop-table --rounds=8'],
	reads => ['select-only-prepared --scale=25 --clients=1,64 --rounds=6'],
	overflow => [
		'select-only-prepared --scale=25 --set=shared_buffers=32MB --rounds=6'
	],
	matrix => [
		"wal-1k wal-8k wal-64k wal-1m $buffers --clients=1,4,64 --rounds=4 --time=0.4"
	],
	disk => [ 'wide-insert copy create-index --rounds=4', @on_disk ],
	limit => sub () { limit_rows($patched, $disk) },
	shares => \&shares,
	counts => \&count_rows,
	memory => sub () { huge_page_rows($stock, $patched) },
	micro => sub () { micro_rows($stock, $patched) },
	truth => sub () { truth_rows($stock, "$out/truth") },
	pgbench => sub () { driver_rows(\%drivers) });

sub section_names () { return pairkeys(@sections), 'ordinary' }

sub measure_sections (@names)
{
	my %measure = (@sections, ordinary => \&ordinary);

	fail("there is no section \"$_\"", 'See "scripts/figures --help".')
	  for grep { !$measure{$_} } @names;
	for my $name (@names ? @names : pairkeys @sections)
	{
		say "== $name";
		my $how = $measure{$name};
		my @rows = ref $how eq 'CODE' ? $how->() : compare($name, @$how);

		table($name, @rows) if @rows;
	}
	return;
}

1;
