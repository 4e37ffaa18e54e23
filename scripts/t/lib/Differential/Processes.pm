package Differential::Processes;

# What Linux knows of whether processes have anything left to do.
#
# A signal, a semaphore or a message on a Unix socket makes its receiver
# runnable before the sender's call returns.  So if two looks find every process
# asleep, and none has run in between, then only a timer can wake any of them.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use PostgreSQL::Test::Utils ();
use Time::HiRes             qw(sleep time);

our @EXPORT_OK = qw(asleep state_of within_patience await);

sub status ($pid)
{
	open my $file, '<', "/proc/$pid/status" or return '';
	sysread $file, my $text, 8192;
	close $file;
	return $text // '';
}

# S is asleep, T is stopped and X is gone.
sub state_of ($pid)
{
	return status($pid) =~ /^State:\s+(\w)/m ? $1 : 'X';
}

# False if any is awake.  Otherwise a text that changes when any has run.
sub asleep (@pids)
{
	my $look = 'asleep';

	for my $status (grep { $_ } map { status($_) } @pids)
	{
		return '' unless $status =~ /^State:\s+[ST]/m;
		$look .= substr $status, index $status, 'voluntary_ctxt_switches';
	}
	return $look;
}

# Time decides nothing but when to give up.
sub within_patience ($condition)
{
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	for (my $pause = 0.0001; !$condition->(); $pause *= 1.2)
	{
		return 0 if time > $deadline;
		sleep($pause < 0.01 ? $pause : 0.01);
	}
	return 1;
}

sub await ($what, $condition)
{
	within_patience($condition) or die "waited in vain for $what\n";
	return;
}

1;
