package Uncontended::Server::Log;

# The log of transactions that one pgbench wrote, and the figures in it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename          qw(fileparse);
use Uncontended::Sys::Files qw(names_in read_file);

# Reads and removes the files.  $how is { prefix, share, retries }: the share
# of the transactions that were logged, and whether lines end in their retries.
sub take ($class, $how)
{
	my ($name, $dir) = fileparse($how->{prefix});
	my @files = map { "$dir$_" } grep { /\A\Q$name\E\./ } names_in($dir);
	my $text = join '', map { read_file($_) } @files;

	unlink @files;
	return $class->parse($text, $how);
}

sub parse ($class, $text, $how)
{
	my (@done, @trouble);

	while ($text =~ /^\d+ \d+ (\w+) (\d+) (\d+) (\d+)(?:.* (\d+))?$/mg)
	{
		my ($end, $retries) = ($3 + $4 / 1e6, $how->{retries} && $5);

		push @trouble, [ $end, retried => 1 ], [ $end, retries => $retries ]
		  if $retries;
		if (ord $1 > ord '9')
		{
			push @trouble,
			  [ $end, $1 eq 'skipped' ? 'skipped' : 'failed', 1 ];
			next;
		}

		# Packed, so that they sort by their ends as plain strings.
		push @done, pack 'd>dS', $end, $1 / 1000, $2;
	}
	return bless {
		share => $how->{share},
		done => [ sort @done ],
		trouble => \@trouble
	}, $class;
}

# When the transaction with this index ended.
sub end ($self, $index)
{
	return unpack 'd>', $self->{done}[$index];
}

# When the first transaction began, if there was one.
sub began ($self)
{
	my ($end, $ms) = unpack 'd>d', $self->{done}[0] // return;

	return $end - $ms / 1000;
}

# How many logged transactions had ended by a time.
sub rank ($self, $time)
{
	my ($low, $high) = (0, scalar @{ $self->{done} });

	while ($low < $high)
	{
		my $middle = ($low + $high) >> 1;

		$self->end($middle) <= $time
		  ? ($low = $middle + 1)
		  : ($high = $middle);
	}
	return $low;
}

sub count ($self, $from = 0, $to = 'Inf')
{
	return ($self->rank($to) - $self->rank($from)) / $self->{share};
}

# A window is { from, to }, and { resumed } if the driver was stopped before.
#
# Its time runs from one completion to another, so that slow transactions, and
# those that end in bursts, are not cut in two.
sub rate ($self, @windows)
{
	my ($count, $seconds) = (0, 0);

	for my $window (@windows)
	{
		my ($first, $next) = map { $self->rank($_) } @$window{qw(from to)};
		my $before = $first ? $self->end($first - 1) : 0;
		my $start =
		  $before > ($window->{resumed} // 0) ? $before : $window->{from};

		$count += $next - $first;
		$seconds +=
		  ($next > $first ? $self->end($next - 1) : $window->{to}) - $start;
	}
	return $count && $count / $self->{share} / $seconds;
}

# For each script, { count, latencies } in these windows.  A transaction that
# spans a stop has no latency.
sub by_script ($self, @windows)
{
	my @scripts;

	for my $window (@windows)
	{
		my $resumed = $window->{resumed} // 0;

		for my $index (
			$self->rank($window->{from}) .. $self->rank($window->{to}) - 1)
		{
			my ($end, $ms, $script) = unpack 'd>dS', $self->{done}[$index];

			$scripts[$script]{count} += 1 / $self->{share};
			push @{ $scripts[$script]{latencies} }, $ms
			  if $end - $ms / 1000 >= $resumed;
		}
	}
	return map { +{ count => 0, latencies => [], %{ $_ // {} } } } @scripts;
}

# How many were failed, skipped or retried in these windows, and the retries.
sub troubles ($self, @windows)
{
	my %count;

	for my $event (@{ $self->{trouble} })
	{
		$count{ $event->[1] } += $event->[2] / $self->{share}
		  if grep { $event->[0] > $_->{from} && $event->[0] <= $_->{to} }
		  @windows;
	}
	return map { $_ => int $count{$_} + 0.5 } keys %count;
}

1;
