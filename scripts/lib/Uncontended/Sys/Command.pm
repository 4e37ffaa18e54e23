package Uncontended::Sys::Command;

# What every command shares: how it starts, fails and is interrupted.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
our @EXPORT_OK = qw(command fail stop_if_interrupted uninterrupted);

my $interrupted;

# Stop with what went wrong and what the user can do about it.
sub fail ($cause, $cure)
{
	chomp $cause;
	die "error: $cause\nhint: $cure\n";
}

# Run a command's body on its arguments and exit with its result, or answer
# --help.  Signals become exceptions, so that destructors stop servers and
# remove temporary files.
sub command ($usage, $body)
{
	my $status = 2;

	if (grep { $_ eq '--help' } @ARGV)
	{
		print $usage;
		exit 0;
	}
	$| = 1;
	for my $signal (qw(INT TERM HUP PIPE))
	{
		$SIG{$signal} =
		  sub (@) { $status = $interrupted = 130; die "interrupted\n" };
	}
	clean_environment();
	eval { $status = $body->(@ARGV); 1 } or print STDERR $@;
	exit $status;
}

# Perl drops an exception that a signal raises inside a destructor.
sub stop_if_interrupted ()
{
	die "interrupted\n" if $interrupted;
	return;
}

# Run a short series of changes that must not stop half way.
sub uninterrupted ($body)
{
	local @SIG{qw(INT TERM HUP PIPE)} = ('IGNORE') x 4;
	return $body->();
}

# Drop what would send a child to the user's real server or repository, or
# make PostgreSQL's make think that it is a recursive call and skip its
# generated headers.
sub clean_environment ()
{
	my ($jobs) = ($ENV{MAKEFLAGS} // '') =~ /(?:^|\s)-j(\d+)/;

	$ENV{JOBS} ||= $jobs if $jobs;
	delete @ENV{ grep { /^PG(?!_TEST_|SRC$)/ } keys %ENV };
	delete @ENV{
		qw(MAKELEVEL MAKEFLAGS MFLAGS MAKEOVERRIDES GNUMAKEFLAGS MAKEFILES
		  COPT PROFILE PSQLRC LANGUAGE POSIXLY_CORRECT
		  GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY)
	};
	$ENV{LC_ALL} = 'C';
	return;
}

1;
