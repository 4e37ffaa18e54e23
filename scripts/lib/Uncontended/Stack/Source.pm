package Uncontended::Stack::Source;

# Our private copies of PostgreSQL's source.  Builds use only these, never a
# user's tree or edit/, so what was once built in those cannot disturb them.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(uniq);
use Uncontended::Sys::Files
  qw(make_dir put_file read_if_there remove_dir write_file);
use Uncontended::Stack::Project qw(other_release pin release work_dir);
use Uncontended::Sys::Run       qw(run);
use Uncontended::Stack::Series  qw(patch_state read_state touched_files);
use Uncontended::Stack::Tarball qw(named_tarball tarball unpack_tarball);

our @EXPORT_OK = qw(pristine_dir release_dir sync_source);

# Fill $dir unless it is known to be complete for this release.  The mark is
# written last, so an interrupted attempt starts over.
sub fill_once ($dir, $release, $fill)
{
	my $sha256 = $release->{sha256};

	umask 022;
	return $dir if -d $dir && (read_if_there("$dir.pin") // '') eq $sha256;
	unlink "$dir.pin";
	remove_dir($dir);
	$fill->(make_dir($dir));
	write_file("$dir.pin", $sha256);
	return $dir;
}

sub pristine_dir ()
{
	return fill_once(work_dir() . '/pristine',
		pin(), sub ($dir) { unpack_tarball(tarball(), $dir) });
}

# The same for the release that builds start from.
sub release_dir ()
{
	return pristine_dir() unless other_release();
	return fill_once(work_dir() . '/release',
		release(), sub ($dir) { unpack_tarball(named_tarball(), $dir) });
}

# Make $dir that release plus these patches, writing only the files
# whose bytes change.
sub sync_source ($dir, @patches)
{
	my $pristine = release_dir();
	my $list = "$dir.touched";

	fill_once($dir, release(),
		sub ($) { run([ qw(cp -Rp), "$pristine/.", $dir ]) });

	my @paths =
	  uniq(split(/\n/, read_if_there($list) // ''), touched_files(@patches));
	my $state = patch_state(read_state($pristine, @paths), @patches);

	write_file($list, join "\n", @paths);
	put_file("$dir/$_", $state->{$_}) for @paths;

	# Programs find their libraries relative to themselves, so that an
	# installation can move and never loads the system's libpq.
	my $rpath =
	  $^O eq 'linux' ? 'rpathdir = $$ORIGIN/../lib:$$ORIGIN/..' : '';

	put_file("$dir/src/Makefile.custom",
		"$rpath\n-include \$(top_builddir)/guided.mk\n");
	return;
}

1;
