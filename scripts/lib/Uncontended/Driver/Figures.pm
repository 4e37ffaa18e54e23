package Uncontended::Driver::Figures;

# The tables of docs/pgbench.md: what is run for each, and how often.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                 qw(pairkeys pairs);
use Uncontended::Report::Table qw(aligned figure);
use Uncontended::Stats         qw(geometric_mean paired_ratio);

our @EXPORT_OK = qw(section_names run_section);

my @select = qw(--select-only --protocol=prepared);
my @heading = (q{}, qw(base test), 'test / base (95% interval)');

sub pipeline ($bench)
{
	return '--protocol=prepared',
	  $bench->script('pipeline',
		"\\startpipeline\n" . "SELECT 1;\n" x 100 . "\\endpipeline\n");
}

# Options that share out a number of transactions
sub size ($clients, $transactions)
{
	return "--client=$clients",
	  '--transactions=' . int($transactions / $clients);
}

# Call each side's function once a round, in an order that is reversed every
# round.  Returns each side's results by its name.
sub interleave ($rounds, @sides)
{
	my @order = pairs @sides;
	my %runs;

	for (1 .. $rounds)
	{
		push @{ $runs{ $_->key } }, $_->value->() for @order;
		@order = reverse @order;
	}
	return \%runs;
}

# Sides that differ only in the driver that they give to a method of the bench
sub drivers ($bench, $method, $drivers, @options)
{
	my $side = sub ($driver) {
		return $driver => sub () { $bench->$method($driver, @options) };
	};

	return map { $side->($_) } @$drivers;
}

# A table row that compares one figure between two sides
sub compare ($label, $figure, $base, $test)
{
	my @pairs =
	  map { [ $base->[$_]{$figure}, $test->[$_]{$figure} ] } keys @$base;

	return [
		$label,
		figure(geometric_mean(map { $_->[0] } @pairs)),
		figure(geometric_mean(map { $_->[1] } @pairs)),
		sprintf '%.3f (%.3f-%.3f)',
		@{ paired_ratio(@pairs) }{qw(ratio low high)}
	];
}

sub tps_and_cpu ($label, $base, $test)
{
	return compare("$label: tps", 'tps', $base, $test),
	  compare("$label: CPU", 'cpu_us', $base, $test);
}

# Table rows that compare counts, which one run of each build gives
sub counts ($label, $measure, @figures)
{
	my ($stock, $patched) = map { $measure->($_) } qw(stock patched);

	return map {
		[
			"$label: $_->[1]",
			figure($stock->{ $_->[0] }),
			figure($patched->{ $_->[0] }),
			$stock->{ $_->[0] }
			? sprintf('%.3f', $patched->{ $_->[0] } / $stock->{ $_->[0] })
			: q{-}
		]
	} pairs @figures;
}

sub reads ($bench)
{
	my $rows = sub ($label, @options) {
		return counts(
			$label,
			sub ($driver) { $bench->system_calls($driver, @options) },
			empty_reads => 'EAGAIN',
			calls => 'all calls');
	};

	return $rows->('1 client', @select, size(1, 10_000)),
	  $rows->('32 clients', @select, size(32, 32_000)),
	  $rows->('pipeline', pipeline($bench), size(1, 2000));
}

sub instructions ($bench)
{
	my $rows = sub ($protocol) {
		return counts(
			$protocol,
			sub ($driver) {
				$bench->instructions($driver, '--random-seed=1',
					"--protocol=$protocol");
			},
			own => 'own code',
			all => 'with libraries');
	};

	return map { $rows->($_) } qw(simple prepared);
}

sub rate ($bench)
{
	my $side = sub ($driver, $clients) {

		# A thousand new sessions take a while to settle.
		my @size = size($clients, $clients == 8 ? 16_000 : 35_000);

		return "$driver $clients" => sub () {
			$bench->steady($driver, 5000, @select, '--rate=5000', @size);
		};
	};
	my $runs = interleave(5,
		map { ($side->('stock', $_), $side->('patched', $_)) } 1000, 8);
	my $row = sub ($base, $test, $figure = 'steady_cpu_us', $note = q{}) {
		return compare("$test / $base$note", $figure, @$runs{ $base, $test });
	};

	return $row->('stock 1000', 'patched 1000'),
	  $row->('stock 1000', 'patched 1000', 'cpu_us', ', whole run'),
	  $row->('stock 8', 'patched 8'),
	  $row->('stock 8', 'stock 1000'),
	  $row->('patched 8', 'patched 1000'),
	  $row->('stock 8', 'patched 8', 'lag_us', ', schedule lag');
}

sub waiting ($bench)
{
	my @options = (
		'--protocol=prepared',
		size(1000, 30_000),
		$bench->script(
			'waiting',
			"\\set ms random(100, 300)\nSELECT pg_sleep(:ms / 1000.0);\n"));
	my $runs = interleave(4,
		drivers($bench, 'steady', [qw(portable patched)], 4900, @options));

	return compare('epoll / portable',
		'steady_cpu_us', @$runs{qw(portable patched)});
}

sub against_stock ($bench, $label, $rounds, @options)
{
	my @sides = drivers($bench, 'timed', [qw(stock patched)], @options);

	return tps_and_cpu($label,
		@{ interleave($rounds, @sides) }{qw(stock patched)});
}

sub few_clients ($bench)
{
	my @one = (@select, size(1, 6000));
	my $stock = sub () { $bench->timed('stock', @one) };

	$bench->timed('stock', @select, size(8, 40_000));    # warm the server up
	return tps_and_cpu('1 client, stock twice',
		@{ interleave(30, a => $stock, b => $stock) }{qw(a b)}),
	  against_stock($bench, '1 client', 60, @one),
	  against_stock($bench, '2 clients', 30, @select, size(2, 10_000)),
	  against_stock($bench, '8 clients', 30, @select, size(8, 12_000)),
	  against_stock($bench, 'pipeline', 60, pipeline($bench), size(1, 600));
}

sub some_clients ($bench)
{
	my @options = (@select, size(32, 32_000));

	return against_stock($bench, '32 clients', 30, @options),
	  against_stock($bench, '32 clients, 2 threads', 16, @options,
		'--jobs=2');
}

sub many_clients ($bench)
{
	return against_stock($bench, '256 clients', 8, @select,
		size(256, 32_000)),
	  against_stock($bench, '1000 clients', 6, @select, size(1000, 40_000));
}

sub beside_sysbench ($bench)
{
	my $rows = sub ($clients) {
		my $runs = interleave(
			10,
			sysbench => sub () { $bench->sysbench($clients, 1) },
			drivers(
				$bench, 'timed',
				[qw(stock patched)], @select,
				"--client=$clients", '--time=1'));

		return map {
			tps_and_cpu("$_ / sysbench, -c $clients",
				@$runs{ 'sysbench', $_ })
		} qw(stock patched);
	};

	return map { $rows->($_) } 1, 32;
}

my @sections = (
	reads => [ \&reads, 'System calls per 100 transactions, under strace' ],
	instructions =>
	  [ \&instructions, 'Instructions per tpcb-like transaction' ],
	rate => [ \&rate, 'CPU microseconds per transaction at --rate 5000' ],
	waiting => [ \&waiting, 'The same with 1000 clients in slow statements' ],
	few => [ \&few_clients, 'Flat out, few clients' ],
	some => [ \&some_clients, 'Flat out, 32 clients' ],
	many => [ \&many_clients, 'Flat out, many clients' ],
	sysbench => [ \&beside_sysbench, 'Flat out, beside sysbench' ]);

sub section_names ()
{
	return pairkeys @sections;
}

# Measure one section and print its table.
sub run_section ($bench, $name)
{
	my ($measure, $title) = @{ +{@sections}->{$name} };

	say "\n$title";
	print aligned('lrrl', \@heading, $measure->($bench));
	return;
}

1;
