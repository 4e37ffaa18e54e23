package Uncontended::Compare::Warm;

# Measuring a cell on warm sessions, as a pool keeps them.
#
# Each round has new sessions on both sides.  Once they are warm the sides take
# short turns, so that the machine's noise falls on both alike.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util                  qw(all);
use Uncontended::Compare::Pilot qw(pilot shape);
use Uncontended::Compare::Room  qw(WAL_BUDGET);
use Uncontended::Compare::WarmRun;

sub new ($class, $rig, $cell)
{
	return bless { rig => $rig, cell => $cell }, $class;
}

# A stopped driver holds its locks, runs into timeouts and falls behind its
# schedule, and we cannot make someone else's server rest.
sub may_take_turns ($self)
{
	my $rig = $self->{rig};

	return 0
	  if $rig->servers < 2
	  || $rig->{workload}{rate}
	  || $rig->{workload}{latency_limit};
	return all
	{
		$_->is_ours && !$_->sql(
			q{SELECT count(*) FROM pg_settings WHERE setting <> '0'
		  AND name ~ '^(statement|lock|transaction|idle_.*)_timeout$'})
	} $rig->servers;
}

# Give the cell its size and its waits.
sub prepare ($self, $time)
{
	my ($rig, $cell) = @$self{qw(rig cell)};
	my $is_heavy = sub () { $cell->{size}{wal_bytes} > WAL_BUDGET / 32 };
	my $try = sub () {
		my @pilots =
		  map { pilot($rig, $_, $cell->{clients}, $time) } qw(base test);

		@{ $cell->{waits} }{qw(base test)} = map { $_->{waits} } @pilots;
		$cell->{size} = shape(@pilots, $time, $self->may_take_turns);
	};

	$try->() unless @{ $cell->{runs} };

	# New segments were slow, and a faster run may outgrow the budget.
	$try->()
	  if $is_heavy->()
	  && $rig->fill_wal_pools
	  && !@{ $cell->{runs} }
	  && $cell->{size}{wal_bytes} > WAL_BUDGET / 4;
	return;
}

# Returns a run for each side, in this order.
sub round ($self, $number, @order)
{
	my ($rig, $cell) = @$self{qw(rig cell)};
	my $start =
	  sub ($side) { Uncontended::Compare::WarmRun->start($rig, $side, $cell) };
	my $whole = sub ($run) { $run->take_turn; return $run->finish };

	$rig->renew($number >> 1) if $number > 1 && $number % 2;
	return map { $whole->($start->($_)) } @order if $cell->{size}{turns} == 1;

	my @runs = map { $start->($_) } @order;

	# Strictly by turns, so that each follows a rest of the same length.
	$_->take_turn for (@runs) x $cell->{size}{turns};
	return map { $_->finish } @runs;
}

1;
