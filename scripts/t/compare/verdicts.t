# Verdicts and the reasons for none, from made-up runs.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(report resume tmp);
use MadeUp     qw(made_up_results made_up_round);
use Test::More;
use Uncontended::Compare::Pilot         qw(shape);
use Uncontended::Compare::Report::Html  qw(html_report);
use Uncontended::Compare::Report::Table qw(text_report);
use Uncontended::Compare::Summary       qw(summarize);
use Uncontended::Server::Log;

sub summary (@how)
{
	return summarize(map { made_up_round($_, @how) } 1 .. 6);
}

my ($noisy, $unsteady) = map { "too $_ to judge" } qw(noisy unsteady);
for (
	[ 'slower', 'a side slowed by 5%', 0.95, foreign_s => 0.02 ],
	[ 'no clear difference', 'equal sides', 1, steal_s => 0.1 ],
	[
		$noisy, 'a gain that a stolen third could explain',
		1.38, steal_s => 0.66
	],
	[ $noisy, 'or other programs', 1 / 1.38, foreign_s => 0.66 ],
	[ 'faster', 'one that it could not', 3, steal_s => 0.66 ],
	[ $noisy, 'no difference on a busy machine', 1, foreign_s => 0.5 ],
	[
		$unsteady, 'fewer and fewer writes', 1.34,
		writing_share => 0.9,
		xids => 2000
	],
	[
		'faster', 'a steady share of writes', 1.1,
		writing_share => 0.18,
		xids => 2000
	],
	[ $unsteady, 'a rate that halves within a run', 1.34, drift => 0.5 ])
{
	my ($verdict, $name, @how) = @$_;

	is(summary(@how)->{verdict}, $verdict, $name);
}

my $intervals = summary(2)->{intervals};
ok( $intervals->{$_}{low} < 0.5
	  && $intervals->{$_}{high} > 0.5
	  && $intervals->{$_}{high} < 0.51,
	"$_ has an interval") for qw(p99_ms server_cpu_us driver_cpu_us);

sub finish ($name, @how)
{
	my $results = made_up_results(tmp() . "/$name", 'shop', 6, 8);

	$results->add_round($results->cells, made_up_round($_, @how)) for 1 .. 6;
	undef $results;
	return resume(tmp() . "/$name", [qw(--fail-below 0.97)]);
}

my $run = finish('slow', 0.8);
is($run->{status}, 1, '--fail-below sets the exit status');
like(
	report($run),
	qr/\AOn shop, 8 clients: test is slower, at 0\.80 .*interval 0\.80 to 0\.80\); base waited most for Lock:object \(88%/,
	'the report opens with what changed, how surely, and the waits');
like(
	report($run) =~ s/\s+/ /gr,
	qr{base waits 88% for NOTIFY's lock.*\(patch commit/notify-unlock\)},
	"and gives pg_contention's advice");

my $saved = Uncontended::Compare::Results->load(tmp() . '/slow');
$saved->side('base')->{patches} = ['commit/notify-unlock.patch'];
like(
	$_->($saved) =~ s/\s+/ /gr,
	qr{waits 88% for NOTIFY(?!.*patch commit)},
	'which names no patch that the side has'
) for \&text_report, \&html_report;

$run = finish('noisy', 0.8, steal_s => 1);
is($run->{status}, 0, 'a cell with no verdict is no error');
like(
	report($run),
	qr/50\.0% of the CPU time was stolen.* 10000 8000 0\.80 \(/,
	'and has its cause and its figures');

# One transaction in each 10 ms, with a stop from 100.5 to 101.
my $log = Uncontended::Server::Log->parse(
	join('',
		(map { sprintf "0 1 10000 0 100 %d 0\n", $_ * 10_000 } 1 .. 50),
		"0 1 560000 0 101 60000 0\n",
		"0 1 failed 0 101 200000 4\n",
		map { sprintf "0 1 10000 0 101 %d 0\n", $_ * 10_000 } 7 .. 50),
	{ share => 0.5, retries => 1 });
my @turns = (
	{ resumed => 100, from => 100.055, to => 100.5 },
	{ resumed => 101, from => 101.055, to => 101.5 });

is(sprintf('%.0f', $log->rate(@turns)),
	201, 'a rate leaves out the stops, and allows for sampling');
is( scalar(
		grep { $_ > 10 } map { @{ $_->{latencies} } } $log->by_script(@turns)
	),
	0,
	'no latency spans a stop');
is_deeply(
	{ $log->troubles(@turns) },
	{ failed => 2, retried => 2, retries => 8 },
	'failures are counted');

sub shape_for (%pilot)
{
	my %both = (
		warm_up_s => 0.25,
		tps => 1000,
		p50_ms => 1,
		p99_ms => 2,
		wal_per_s => 0,
		writing_share => 0,
		%pilot);

	return shape(\%both, \%both, 1, 1);
}

is(shape_for()->{turns}, 10, 'quick transactions get short turns');
is(shape_for(p99_ms => 40)->{turns}, 1, 'slow ones a whole run');
is(shape_for(wal_per_s => 2 * 1024**3)->{seconds},
	0.25, 'and much WAL a run that fits the recycled segments');

done_testing();
