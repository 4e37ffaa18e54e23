package Uncontended::Sys::Scratch;

# A private temporary folder for servers, which go when we go.
#
# A guardian process holds the read end of a pipe.  However this process ends,
# SIGKILL included, the pipe closes; the guardian then stops every server in
# the folder and removes it.  Both hold a lock on the folder, so a marked folder
# that is not locked has lost them both, and the next one made there clears it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Path  qw(remove_tree);
use File::Temp  qw(tempdir);
use POSIX       ();
use Time::HiRes qw(sleep);
use Uncontended::Sys::Account
  qw(become_runner give_to_runner runner_can_read);
use Uncontended::Sys::Command qw(fail uninterrupted);
use Uncontended::Sys::Cpu     qw(children_of);
use Uncontended::Sys::Files
  qw(make_dir names_in read_file try_lock write_file);
use Uncontended::Sys::Run qw(run try_run);

my $marker = '.scratch-folder';

# A temporary folder that can hold a Unix socket and that servers can reach.
sub short_tmp ()
{
	my $dir = $ENV{TMPDIR} // '';

	return $dir =~ m{\A/[\w./-]{1,40}\z}a && runner_can_read($dir)
	  ? $dir
	  : '/tmp';
}

sub new ($class, $parent = short_tmp())
{
	runner_can_read($parent)
	  or fail("the server's account cannot enter $parent",
		'Choose another folder.');
	my $dir =
	  eval { tempdir('pg-uncontended-XXXXXX', DIR => $parent) }
	  // fail("cannot create a folder in $parent", 'Choose another folder.');

	my $lock = try_lock($dir) or die "cannot lock $dir: $!\n";

	write_file("$dir/$marker", '');
	give_to_runner($dir);
	pipe my $reader, my $writer or die "cannot make a pipe: $!\n";
	my $pid = fork // die "cannot fork: $!\n";
	POSIX::_exit(eval { guard($dir, $reader, $lock) } ? 0 : 1) if $pid == 0;

	sweep($parent, (stat $dir)[4]);
	return
	  bless { dir => $dir, pipe => $writer, lock => $lock, guardian => $pid },
	  $class;
}

sub sweep ($parent, $owner)
{
	for my $dir (
		map  { "$parent/$_" }
		grep { /\Apg-uncontended-\w{6}\z/a } names_in($parent))
	{
		next
		  if -l $dir
		  || !-f "$dir/$marker"
		  || ((stat $dir)[4] // -1) != $owner;
		my $lock = try_lock($dir) or next;

		clear($dir);
	}
	return;
}

sub guard ($dir, $reader, $lock)
{
	@SIG{qw(INT TERM HUP PIPE)} = ('IGNORE') x 4;
	POSIX::setsid();
	POSIX::close($_)
	  for grep { $_ != fileno $reader && $_ != fileno $lock } 0 .. 255;
	chdir '/';
	sysread $reader, my $nothing, 1;
	return clear($dir);
}

# The folder's contents are the server account's, so it empties it.  It may not
# be allowed to remove the folder itself.
sub clear ($dir)
{
	my $pid = fork // return 0;

	POSIX::_exit(eval { become_runner(); chdir '/'; empty($dir) } ? 0 : 1)
	  if $pid == 0;
	waitpid $pid, 0;
	return rmdir $dir;
}

# The server that runs in a folder.  After a reboot, the number in its file may
# be another process's.
sub server_in ($data)
{
	my ($pid) =
	  (eval { read_file("$data/postmaster.pid") } // '') =~ /\A([1-9]\d*)\n/
	  or return;
	my ($there, $here) = map { join ' ', (stat)[ 0, 1 ] } "/proc/$pid/cwd",
	  $data;

	return $there eq $here ? $pid : ();
}

# A server that was just starting can still create files, so keep trying.
sub empty ($dir)
{
	for (my $tries = 600; $tries > 0; $tries--)
	{
		my @names = names_in($dir) or return 1;
		my @servers = map { server_in("$dir/$_") } @names;

		# A comparison stops a resting server's processes.
		kill 'CONT', map { children_of($_) } @servers;
		kill 'QUIT', @servers;
		remove_tree($dir, { keep_root => 1, error => \my $errors })
		  if !@servers || $tries == 1;
		sleep 0.02;
	}
	return 0;
}

sub DESTROY ($self)
{
	local ($?, $@, $!) = (0, '', 0);
	close $self->{pipe} if $self->{pipe};
	uninterrupted(sub () { waitpid $self->{guardian}, 0 });
	return;
}

sub dir ($self)
{
	return $self->{dir};
}

# Write a file that the server's account can read, and return its path.
sub file ($self, $name, $text)
{
	my $path = "$self->{dir}/$name";

	unlink $path;
	write_file($path, $text);
	give_to_runner($path);
	return $path;
}

# An installation as the server's account can use it: itself, or a copy if it
# lies under a private home, or has a name that PostgreSQL's own tools would
# hand to a shell.  We never loosen permissions on users' folders.
sub reachable ($self, $prefix)
{
	return $prefix
	  if $prefix =~ m{\A[\w./+-]+\z}a && runner_can_read("$prefix/bin/.");

	return $self->{copies}{$prefix} //= do
	{
		my $copy = "$self->{dir}/install" . ++$self->{copied};

		run([ qw(cp -RP), "$prefix/.", make_dir($copy) ]);
		run([ qw(chown -RhP), (stat $self->{dir})[4], $copy ]);
		$copy;
	};
}

# Free bytes in a folder's file system.
sub free_space ($dir)
{
	my (undef, $table) = try_run([ qw(df -Pk), $dir ]);

	return $table =~ /(\d+)\s+\d+%/ ? $1 * 1024 : 0;
}

1;
