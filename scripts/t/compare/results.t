# Saving runs, and reading a folder that was cut short or edited.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(refused results resume tmp);
use JSON::PP   ();
use MadeUp     qw(made_up_results made_up_round);
use Test::More;
use Uncontended::Compare::Results;
use Uncontended::Sys::Files qw(append_file read_file write_file);

sub bytes_written ()
{
	return read_file('/proc/self/io') =~ /^wchar: (\d+)/m
	  ? $1
	  : die 'no count of bytes';
}

my $dir = tmp() . '/long';
my $results = made_up_results($dir, 'shop', 600, 8);
my ($cell) = $results->cells;
my @costs;

for my $round (1 .. 500)
{
	my $before = bytes_written();

	$results->add_round($cell, made_up_round($round, 2));
	push @costs, bytes_written() - $before;
}
my $all = 0;
$all += $_ for @costs;
cmp_ok(
	$costs[-1], '<',
	1.1 * $costs[2],
	'the 1,000th run writes no more than an early one');
cmp_ok(
	$all / @costs,
	'<',
	5 * $costs[2],
	'nor do all on average, snapshots included');

append_file("$dir/runs.jsonl", '{"cell":0,"ru');
is_deeply([ Uncontended::Compare::Results->load($dir)->cells ]->[0]{runs},
	$cell->{runs}, 'every whole round survives a kill');

$dir = tmp() . '/short';
$results = made_up_results($dir, 'shop', 2, 8);
$results->add_round($results->cells, made_up_round($_, 2)) for 1, 2;
undef $results;

my $good = read_file("$dir/results.json");
my %edits = (
	'plan.rounds' => sub ($data) { $data->{plan}{rounds} = 'ten' },
	'plan.workloads' => sub ($data) { $data->{plan}{workloads} = {} },
	'plan.test.prefix' => sub ($data) { delete $data->{plan}{test}{prefix} },
	'machine' => sub ($data) { delete $data->{machine} },
	'cells[0].workload' =>
	  sub ($data) { $data->{cells}[0]{workload} = 'other' },
	'cells[0].runs[1].tps' =>
	  sub ($data) { $data->{cells}[0]{runs}[1]{tps} = 0 },
	'cells[0].runs[1]' =>
	  sub ($data) { $data->{cells}[0]{runs}[1]{side} = 'base' },
	'cells[0].summary.base' =>
	  sub ($data) { $data->{cells}[0]{summary}{base} = [] });

for my $field (sort keys %edits)
{
	my $data = JSON::PP->new->decode($good);

	$edits{$field}->($data);
	write_file("$dir/results.json", JSON::PP->new->encode($data));
	refused(resume($dir), qr/results\.json: \Q$field\E /, "a bad $field");
}
write_file("$dir/results.json", "{\n\n,}");
refused(resume($dir), 'results\.json: this is not JSON, at line 3',
	'bad JSON');

done_testing();
