package Uncontended::Sys::Run;

# Running other programs.  No shell is involved, so arguments stay text.
#
# Each function takes the command as an array reference, then options:
#   dir        where to run it
#   env        variables to set, or to unset with undef
#   as_runner  run it as the account that runs servers
#   input      text for its standard input
#   to         a file for its output, which is then not returned
#   tied       have the kernel kill it if we die

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename qw(dirname);
use File::Temp     ();
use IO::File;
use List::Util                qw(first min);
use POSIX                     qw(WNOHANG);
use Time::HiRes               qw(sleep time);
use Uncontended::Sys::Account qw(become_runner);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Cpu     qw(cpu_count);
use Uncontended::Sys::Files   qw(make_dir read_file);

our @EXPORT_OK = qw(spawn try_run run try_step log_tail find_program jobs);

# Start a program in the background and return its process ID.  Its output
# goes to the handle "out", and its errors to "err" if that is given.
sub spawn ($command, %how)
{
	my $input = File::Temp::tempfile();

	print {$input} $how{input} // '';
	seek $input, 0, 0;

	my $pid = fork // die "cannot fork: $!\n";
	return $pid if $pid;

	# Nothing may unwind from here: the parent's destructors would run.
	eval {
		local @SIG{qw(INT TERM HUP PIPE)} = ('DEFAULT') x 4;
		POSIX::dup2(fileno $input, 0);
		POSIX::dup2(fileno $how{out}, 1);
		POSIX::dup2(fileno($how{err} // $how{out}), 2);
		become_runner() if $how{as_runner};
		for my $name (keys %{ $how{env} // {} })
		{
			$ENV{$name} = $how{env}{$name};
			delete $ENV{$name} unless defined $how{env}{$name};
		}
		my $dir = $how{dir} // ($how{as_runner} ? '/' : '.');
		chdir $dir or die "cannot enter $dir: $!\n";
		$command = [ qw(setpriv --pdeathsig KILL --), @$command ]
		  if $how{tied};
		local $SIG{__WARN__} = sub (@) { };
		exec { $command->[0] } @$command
		  or die "cannot run $command->[0]: $!\n";
	} or print STDERR $@;
	return POSIX::_exit(127);
}

# Wait for a child and say whether it succeeded.  If we are interrupted, the
# child goes first.
sub await ($pid, $meanwhile = undef)
{
	my $ended = eval {
		$meanwhile->() while waitpid($pid, $meanwhile ? WNOHANG : 0) == 0;
		1;
	};
	return $? == 0 if $ended;

	my $error = $@;
	kill 'TERM', $pid;
	waitpid $pid, 0;
	die $error;
}

# Returns success, the program's output and its errors.
sub try_run ($command, %how)
{
	my ($out, $err) = map { scalar File::Temp::tempfile() } 1 .. 2;
	my $to = $how{to}
	  && (IO::File->new($how{to}, 'w') // die "cannot write $how{to}: $!\n");
	my $ok = await(spawn($command, %how, out => $to // $out, err => $err));

	# The files have no names, so that none is left if we are killed.
	return ($ok, map { read_file('/proc/self/fd/' . fileno $_) } $out, $err);
}

# Returns the program's output, or fails with its errors and "cure".
sub run ($command, %how)
{
	my ($ok, $out, $err) = try_run($command, %how);

	fail(
		"\"@$command\" failed:\n" . ($err || $out),
		$how{cure} // 'Mend what it reports and try again.') unless $ok;
	return $out;
}

# A long step: its output goes to a log, and a dot shows every few seconds
# that it is alive.  Returns whether it succeeded.
sub try_step ($title, $log, $command, %how)
{
	my ($start, $dots) = (time, 0);

	make_dir(dirname($log));
	open my $out, '>', $log
	  or fail("cannot write $log: $!", 'Check the permissions there.');
	my $pid = spawn($command, %how, out => $out);
	close $out;

	print "$title ";
	my $ok = await(
		$pid,
		sub () {
			sleep 0.02;
			print '.' if time > $start + 5 * $dots && ++$dots;
		});
	printf " %s (%.0f s)\n", $ok ? 'ok' : 'FAILED', time - $start;
	return $ok;
}

sub log_tail ($log, $count = 25)
{
	my @lines = split /^/m, read_file($log);

	return join '', map { "  | $_" } @lines[ -min($count, 0 + @lines) .. -1 ];
}

sub find_program ($name)
{
	return first { -f && -x } map { "$_/$name" } split /:/, $ENV{PATH};
}

# How many jobs to run at once: JOBS, make's -j, or one for each CPU.
sub jobs ()
{
	my $jobs = $ENV{JOBS} || cpu_count();

	fail("JOBS is \"$jobs\"", 'Give a whole number, as in JOBS=4.')
	  unless $jobs =~ /\A[1-9]\d*\z/;
	return $jobs;
}

1;
