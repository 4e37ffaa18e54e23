package Uncontended::Sys::Account;

# The account that runs servers.  PostgreSQL refuses root, so root hands
# that work to "nobody"; everyone else does it themselves.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use POSIX                     ();
use Uncontended::Sys::Command qw(fail);

our @EXPORT_OK = qw(is_root become_runner give_to_runner runner_can_read);

sub is_root ()
{
	return $> == 0;
}

sub runner ()
{
	my $name = $ENV{RUN_AS} || 'nobody';
	my ($uid, $gid) = (getpwnam $name)[ 2, 3 ];

	fail(
		"PostgreSQL does not run as root, and \"$name\" is no ordinary user",
		'Name one with RUN_AS=user, or run this as an ordinary user.'
	) unless $uid;
	return ($uid, $gid, $name);
}

# Give up root for good.  For use in a child process.
sub become_runner ()
{
	return unless is_root();
	my ($uid, $gid, $name) = runner();

	$) = "$gid $gid";
	POSIX::setgid($gid);
	POSIX::setuid($uid);
	fail("cannot become \"$name\": $!", 'Run this as an ordinary user.')
	  if is_root();
	@ENV{qw(USER LOGNAME HOME)} = ($name, $name, '/nonexistent');
	delete @ENV{ grep { /^XDG_/ } keys %ENV };
	return;
}

# Only ever for files and folders that we have just created.
sub give_to_runner (@paths)
{
	return unless is_root();
	my ($uid, $gid, $name) = runner();

	chown($uid, $gid, @paths) == @paths
	  or fail("cannot give $paths[0] to \"$name\": $!",
		'Run this as an ordinary user.');
	return;
}

sub runner_can_read ($path)
{
	return -r $path unless is_root();
	runner();

	my $pid = fork // die "cannot fork: $!\n";
	POSIX::_exit(eval { become_runner(); -r $path } ? 0 : 1) if $pid == 0;
	waitpid $pid, 0;
	return $? == 0;
}

1;
