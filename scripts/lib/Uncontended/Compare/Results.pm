package Uncontended::Compare::Results;

# A comparison's folder, and results.json in it; docs/measuring.md gives the
# format.  It is saved after every run, so it also is what --resume reads.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use JSON::PP;
use List::Util                  qw(first sum);
use POSIX                       qw(strftime);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(decode_bytes read_text write_file);
use Uncontended::Compare::Stats qw(geometric_mean percentile verdict);
use Uncontended::Compare::Pairs qw(compare_values);
use Uncontended::Compare::Workload;

my $format = 1;

# Names and scripts are bytes to us and pass through as they are.
my $json = JSON::PP->new->canonical->pretty->convert_blessed->latin1;

sub create ($class, $dir, $plan, $cells)
{
	if (opendir my $list, $dir)
	{
		fail(
			"$dir is not empty",
			'Name another --out, or go on with an earlier comparison with --resume.'
		) if grep { !/\A\.\.?\z/ } readdir $list;
	}
	return bless {
		dir => $dir,
		data => { format => $format, plan => $plan, cells => $cells }
	}, $class;
}

sub load ($class, $dir)
{
	my $file = "$dir/results.json";

	fail("there is no $file", 'Name the --out folder of a comparison.')
	  unless -f $file;
	my $text = read_text($file);
	my $data = eval { decode_bytes($text) };

	fail("$file is not the results of a comparison", 'Start a new one.')
	  unless ref $data eq 'HASH' && ($data->{format} // '') =~ /\A\d+\z/;
	fail(
		"$file has format $data->{format}, and this version reads up to $format",
		'Use the version that wrote it, or a later one.'
	) if $data->{format} > $format;
	$_ = Uncontended::Compare::Workload->new(%$_)
	  for @{ $data->{plan}{workloads} };
	return bless { dir => $dir, data => $data }, $class;
}

sub dir ($self)
{
	return $self->{dir};
}

sub plan ($self)
{
	return $self->{data}{plan};
}

sub machine ($self)
{
	return $self->{data}{machine};
}

sub side ($self, $side)
{
	return $self->{data}{sides}{$side};
}

sub cells ($self)
{
	return @{ $self->{data}{cells} };
}

sub workload ($self, $cell)
{
	return
	  first { $_->{name} eq $cell->{workload} } @{ $self->plan->{workloads} };
}

sub is_complete ($self, $cell)
{
	return @{ $cell->{runs} } == 2 * $self->plan->{rounds};
}

sub has_begun ($self)
{
	return defined $self->{data}{started};
}

sub begin ($self, $machine, $sides)
{
	my $data = $self->{data};

	for my $side ($self->has_begun ? qw(base test) : ())
	{
		my ($then, $now) = map { "$_->{version} " . ($_->{sha256} // '') }
		  $data->{sides}{$side}, $sides->{$side};

		fail(
			"the $side side has changed since this comparison began",
			'Put the old build back, or start a new comparison.'
		) if $then ne $now;
	}
	$data->{started} //= strftime('%FT%TZ', gmtime);
	$data->{machine} //= $machine;
	$data->{sides}   //= $sides;
	$self->save;
	return;
}

sub save ($self)
{
	write_file("$self->{dir}/results.json", $json->encode($self->{data}));
	return;
}

sub add_run ($self, $cell, $run)
{
	my @cells = $self->cells;
	my $number = 1 + first { $cells[$_] == $cell } keys @cells;

	write_file(
		"$self->{dir}/raw/cell$number-round$run->{round}-$run->{side}.txt",
		delete $run->{output});
	push @{ $cell->{runs} }, $run;
	$cell->{summary} = summarize(@{ $cell->{runs} })
	  if $self->is_complete($cell);
	$self->save;
	return;
}

sub summarize_side (@runs)
{
	my $all = sub ($key) {
		return grep { defined } map { $_->{$key} } @runs;
	};
	my $transactions = sum($all->('transactions'));
	my %side = (tps => geometric_mean($all->('tps')));

	$side{$_} = percentile(50, $all->($_))
	  for grep { $all->($_) } qw(p50_ms p99_ms);
	$side{"${_}_cpu_us"} = 1e6 * sum($all->("${_}_cpu_s")) / $transactions
	  for grep { $all->("${_}_cpu_s") == @runs } qw(server driver);
	$side{wal_mb_per_s} =
	  sum($all->('wal_bytes')) / $transactions * $side{tps} / 1024**2;
	return \%side;
}

sub summarize (@runs)
{
	my @base = grep { $_->{side} eq 'base' } @runs;
	my @test = grep { $_->{side} eq 'test' } @runs;
	my $ratio =
	  compare_values([ map { $_->{tps} } @base ],
		[ map { $_->{tps} } @test ]);

	return {
		%$ratio,
		verdict => verdict($ratio),
		base => summarize_side(@base),
		test => summarize_side(@test),
	};
}

1;
