package Differential::Compare;

# Repeating stock's run on another server, and telling of a difference.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Run;
use Exporter 'import';
use Time::HiRes qw(time);

our @EXPORT_OK = qw(run_steps steps_in difference shrink report);

sub lines ($record)
{
	return join '', map { "    $_\n" } @{ $record->{news} };
}

# The steps in a report, or in a schedule that was written by hand.
sub steps_in ($text)
{
	return grep { /\A[^\s#]/ && $_ ne 'end' } split /\h*\r?\n/, $text;
}

# The record of a run.  A step that cannot be taken is left out.
sub run_steps ($server, $first, @steps)
{
	my $run = Differential::Run->new($server, $first);

	$run->take($_) for @steps;
	$run->wind_down;
	$run->finish;
	return [ $run->record ];
}

# Nothing if $server does as in $model.  Otherwise { model, at, news } of the
# first step that differs, and "broken" if the server is of no further use.
sub difference ($server, $model)
{
	my $run = Differential::Run->new($server, $model->[0]{step});

	for my $at (1 .. $#$model)
	{
		my $wanted = $model->[$at];
		my $is_last = $at == $#$model;
		my $got = eval {
			$is_last ? $run->finish : $run->take($wanted->{step}, $wanted);
		} // { news => [ $@ =~ s/\n\z//r || 'the step cannot be taken' ] };

		next if lines($got) eq lines($wanted);
		return {
			model => $model,
			at => $at,
			news => $got->{news},
			broken => !eval { $run->finish }
		};
	}
	return;
}

sub steps_of ($difference)
{
	return grep { $_ ne 'end' }
	  map { $_->{step} } @{ $difference->{model} }[ 0 .. $difference->{at} ];
}

# Drop steps while the servers still differ, for a while.  When all run at once,
# only the whole schedule is known to have one right outcome.
sub shrink ($stock, $ours, $difference, $seconds)
{
	my @steps = steps_of($difference);
	my $deadline = time + $seconds;

	return $difference if grep { $_ eq 'all run at once' } @steps;
	for my $size (32, 8, 2, 1, 1)
	{
		for (my $from = @steps - 1 - $size; $from > 0; $from -= $size)
		{
			my @fewer = @steps;

			return $difference if time > $deadline || $difference->{broken};
			next if $from + $size >= @steps;
			splice @fewer, $from, $size;
			$difference = difference($ours, run_steps($stock, @fewer))
			  // $difference;
			@steps = steps_of($difference);
		}
	}
	return $difference;
}

# The schedule with stock's outcomes, and then ours for its last step.
sub report ($difference)
{
	my @records = @{ $difference->{model} }[ 0 .. $difference->{at} ];

	return join '', (map { "$_->{step}\n" . lines($_) } @records),
	  "  but on ours:\n", lines($difference) || "    nothing\n";
}

1;
