package Uncontended::Stack::Project;

# Where the project keeps things.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Cwd         qw(abs_path);
use Digest::SHA qw(sha256_hex);
use Exporter 'import';
use Fcntl                     qw(:flock);
use File::Basename            qw(dirname);
use List::Util                qw(pairmap);
use Uncontended::Sys::Account qw(runner_can_read);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files
  qw(decode_bytes make_dir names_in open_file read_if_there read_text remove_dir);

our @EXPORT_OK =
  qw(root known_releases minor_of pin other_release release choices_file saved_choices version_in log_path cache_dir outside_dir work_dir
  builds_are_ours remove_installation lock_builds clean_builds);

my $root = abs_path(dirname(__FILE__) . '/../../../..');
my $outside = "/var/tmp/pg-uncontended-$>";
my $outside_work = "$outside/" . substr sha256_hex($root), 0, 12;

sub root ()
{
	return $root;
}

sub minor_of ($version)
{
	return $version =~ s/\A\d+\.//r;
}

# The pin and then the later releases that we know of, as { version, sha256 }.
sub known_releases ()
{
	my $file = "$root/patches/upstream";
	my $text = read_text($file);
	my @releases = pairmap { +{ version => $a, sha256 => $b } }
	$text =~ /^version *= *(\d+\.\d+)\s+sha256 *= *([0-9a-f]{64})\b/mg;

	fail("$file lacks a version or a SHA-256",
		'Restore it with "git checkout patches/upstream".')
	  if !@releases || @releases != (() = $text =~ /^version/mg);
	return @releases;
}

sub pin ()
{
	return (known_releases())[0];
}

# The version that the text of a configure.ac declares.
sub version_in ($text)
{
	return $text =~ /^AC_INIT\(\[PostgreSQL\], \[([^\]]+)\]/m ? $1 : undef;
}

sub choices_file ()
{
	return root() . '/config.choices';
}

# What ./configure recorded, if it has been run.
sub saved_choices ()
{
	my $saved = read_if_there(choices_file()) // return;

	return
	  eval { decode_bytes($saved) }
	  // fail(choices_file() . ' is damaged', 'Run ./configure again.');
}

# The later release that --tarball named, as { version, sha256 }, if it did.
sub other_release ()
{
	my $other = (saved_choices() // {})->{release};

	return $other && $other->{sha256} ne pin()->{sha256} ? $other : undef;
}

# The release that builds start from.
sub release ()
{
	return other_release() // pin();
}

sub log_path ($name)
{
	return "$root/build/logs/$name.log";
}

sub cache_dir ()
{
	my $home = $ENV{HOME} && -w $ENV{HOME} ? "$ENV{HOME}/.cache" : undef;

	return ($ENV{XDG_CACHE_HOME} || $home || "$root/build")
	  . '/pg-uncontended';
}

sub outside_is_ours ()
{
	my @stat = lstat $outside;

	return @stat && -d _ && $stat[4] == $> && !($stat[2] & 022);
}

# A folder of this user's that has a plain name and that anyone can enter.
sub outside_dir ()
{
	chmod 0755, $outside if mkdir $outside, 0755;
	fail("$outside is not this user's own folder", 'Have it removed.')
	  unless outside_is_ours();
	return $outside;
}

# Where sources are unpacked and compiled: build/work, or a link there to a
# folder outside when the checkout will not do.  PostgreSQL's makefiles cannot
# take spaces or shell characters in a path, and the account that runs the
# tests for root cannot enter a private home.
sub work_dir ()
{
	state $dir = do
	{
		my $inside = make_dir("$root/build") . '/work';
		my $usable =
		  $inside =~ m{\A[\w./+-]+\z}a && runner_can_read("$root/build");

		unlink $inside if -l $inside;
		if (!$usable)
		{
			outside_dir();
			remove_dir($inside);
			symlink $outside_work, $inside;
		}
		make_dir($usable ? $inside : $outside_work);
	};
	return $dir;
}

sub builds_are_ours ()
{
	return !-e "$root/build" || -o "$root/build";
}

# Keep other commands away from the builds until this process ends.
sub lock_builds ()
{
	state $lock;

	return if $lock;
	fail("$root/build belongs to another user",
		'Build as that user. Only "make install" is meant for sudo.')
	  unless builds_are_ours();
	umask 022;
	$lock = open_file("$root/GNUmakefile");
	return if flock $lock, LOCK_EX | LOCK_NB;
	say 'Waiting for another build in this checkout to end';
	flock $lock, LOCK_EX;
	return;
}

# People keep a cluster in PREFIX/data, as PostgreSQL's manual suggests.
sub remove_installation ($prefix)
{
	my ($cluster) = grep { -e "$prefix/$_/PG_VERSION" } '.',
	  names_in($prefix);

	fail("$prefix/$cluster is a cluster, and $prefix is about to be removed",
		'Move the cluster out of build/.')
	  if $cluster;
	remove_dir($prefix);
	return;
}

sub clean_builds ()
{
	lock_builds();
	remove_installation("$root/build/$_") for qw(patched stock);
	remove_installation("$root/build");
	remove_dir($outside_work) if outside_is_ours();
	return;
}

1;
