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
use List::Util qw(uniq);
use POSIX      qw(strftime);
use Uncontended::Build::Tree;
use Uncontended::Compare::Comparison   qw(run_comparison);
use Uncontended::Compare::Machine      qw(describe_machine);
use Uncontended::Compare::Plan         qw(parse_options);
use Uncontended::Figures::Ablation     qw(ablation_rows);
use Uncontended::Figures::Applications qw(cpu_rows snapshot_rows);
use Uncontended::Figures::Cells        qw(cell_rows);
use Uncontended::Figures::Clients      qw(client_rows);
use Uncontended::Figures::Counts       qw(count_rows);
use Uncontended::Figures::Driver       qw(driver_rows);
use Uncontended::Figures::HugePages
  qw(huge_page_rows start_rows with_reserved_pages);
use Uncontended::Figures::Micro qw(limit_rows micro_rows);
use Uncontended::Figures::Sides qw(disk prefix_of);
use Uncontended::Figures::Truth qw(truth_rows);
use Uncontended::Stack::Project qw(log_path root);
use Uncontended::Stack::Series  qw(series);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files
  qw(decode_bytes read_file remove_dir user_path write_file);

our @EXPORT_OK = qw(section_names measure_sections);

my $now = strftime('%Y%m%d-%H%M%S', localtime);
my $out = user_path($ENV{OUT} || root() . "/pgbench-compare-figures-$now");
my $wal_1m = 'wal-1m --set=wal_buffers=128kB,16MB';

# Paths become relative to the project, and say nothing of this machine.
sub publish ($file, $data)
{
	my $root = root();
	my $json = JSON::PP->new->canonical->latin1->encode($data);

	write_file("$root/figures/$file",
		$json =~ s{\Q$root\E/}{}gr =~ s/\},\{/},\n{/gr . "\n");
	return;
}

# The options are words, as on a command line.
sub compare (
	$name, $options,
	$base = prefix_of('stock'),
	$test = prefix_of('patched'))
{
	my @paths = ('--base', $base, '--test', $test, '--out', "$out/$name");
	my $file = "$name/results.json";

	run_comparison(parse_options(@paths, words($options)));
	return publish($file, decode_bytes(read_file("$out/$file")));
}

sub table ($name, @rows)
{
	my %table = (machine => describe_machine({}), rows => \@rows);

	($table{version}) =
	  map { $_->{text} =~ /define PG_UNCONTENDED_VERSION "(.+)"/ } series();
	return publish("$name.json",
		{ %table, started => strftime('%FT%TZ', gmtime) });
}

# A word that follows no option names a workload.
sub words ($options)
{
	return map { /\A-/ ? s/=DISK\z/'=' . disk()/er : ('--workload', $_) }
	  split ' ', $options;
}

sub shares ()
{
	my @wal = map { "wal/$_" } qw(batch wait claim skip crc);

	return ablation_rows(
		"$out/shares",
		[ \@wal, words("$wal_1m --rounds=4 --time=0.3") ],
		[
			['wal/wake-writer'],
			words('wide-insert --rounds=6 --wal-dir=DISK')
		]);
}

sub buffers ()
{
	return ablation_rows("$out/buffers",
		[ ['wal/lock-free'], words("$wal_1m --rounds=12 --time=0.3") ]);
}

# One column of the table of ordinary transactions.
sub ordinary_column ($name, $base, $test, $more = '')
{
	my $size = "--scale=25 --rounds=6 $more";

	compare("$name-few",
		"select-only select-only-prepared tpcb-like partition-join $size",
		$base, $test);
	compare("$name-many", "select-only-prepared --clients=200 $size",
		$base, $test);
	return;
}

sub ordinary ()
{
	my ($plain_stock, $plain) =
	  map { Uncontended::Build::Tree->optimised($_, 'plain')->installed }
	  qw(stock patched);
	my $guided =
	  Uncontended::Build::Tree->optimised(qw(patched pgo))->installed;
	my $reserved = '--set-base=huge_pages=off --set-test=huge_pages=on';

	ordinary_column(patches => $plain_stock, $plain);
	ordinary_column(compiler => $plain, $guided);
	ordinary_column(both => $plain_stock, $guided);
	remove_dir(root() . "/figures/reserved-$_") for qw(few many);
	with_reserved_pages(
		700,
		sub () {
			ordinary_column(
				reserved => $plain_stock,
				$plain_stock, $reserved);
		}) or say 'Huge pages cannot be reserved here';
	compare(
		'untrained',
		'window recursive text-search numeric nearest --clients=2 --rounds=6 --time=0.6',
		$plain,
		$guided);
	return;
}

my %comparisons =
  read_file(root() . '/scripts/cells/figures') =~ /^([\w-]+)(.*)/mg;
my %tables = (
	applications => sub () {
		map { cpu_rows($_) } qw(wagtail pg-boss);
	},
	snapshots => sub () {
		map { snapshot_rows($_) } qw(graphile-worker pg-boss);
	},
	clients => \&client_rows,
	limit => \&limit_rows,
	losses => sub () {
		return cell_rows('losses', "$out/losses"), start_rows();
	},
	buffers => \&buffers,
	shares => \&shares,
	counts => \&count_rows,
	memory => \&huge_page_rows,
	micro => \&micro_rows,
	ordinary => \&ordinary,
	truth => sub () { truth_rows(prefix_of('stock'), "$out/truth") },
	pgbench => sub () {
		driver_rows(
			{
				log => log_path('measure-pgbench'),
				map { $_ => prefix_of($_) } qw(stock patched)
			});
	});

sub section_names ()
{
	return uniq sort(keys(%tables), map { s/-.*//r } keys %comparisons);
}

sub measure_sections (@names)
{
	my %known = map { $_ => 1 } section_names();

	fail("there is no section \"$_\"", 'See "scripts/figures --help".')
	  for grep { !$known{$_} } @names;
	for my $name (@names ? @names : grep { !/\A(?:ordinary|snapshots)\z/ }
		section_names())
	{
		say "== $name";
		my @rows = $tables{$name} ? $tables{$name}->() : ();

		table($name, @rows) if @rows;
		compare($_, $comparisons{$_})
		  for sort grep { /\A$name\b/ } keys %comparisons;
	}
	return;
}

1;
