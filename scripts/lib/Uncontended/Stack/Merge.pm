package Uncontended::Stack::Merge;

# The patches, merged into a tree of another minor release.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                ();
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(write_file);
use Uncontended::Stack::Commits
  qw(commit_folder commit_patches commits_as_patches rebase);
use Uncontended::Sys::Git       qw(git plain_git);
use Uncontended::Stack::Series  qw(read_state touched_files try_patches);
use Uncontended::Stack::Source  qw(pristine_dir);
use Uncontended::Stack::Tarball qw(try_tarball);

our @EXPORT_OK = qw(merged_patches);

sub commit_files ($repo, $tree, @paths)
{
	my $state = read_state($tree, @paths);
	my $files = File::Temp->newdir;

	write_file("$files/$_", $state->{$_} =~ s/\r\n/\n/gr)
	  for grep { defined $state->{$_} } @paths;
	return commit_folder($repo, "$files", 'release');
}

# Patches that fit with all their context stay as they are.  Others need the
# pinned release, and are rebased in a scratch repository that has only the
# files concerned.
sub merged_patches ($dir, @patches)
{
	my @paths = touched_files(@patches);
	my $misfit = try_patches(read_state($dir, @paths), \@patches)->{failed}
	  // return @patches;
	my $cure =
	  'Use "make repin" with that release\'s tarball, and resolve it there.';

	fail(
		"patch $misfit->{name} does not fit, and the pinned tarball, which a merge needs, cannot be had",
		$cure) unless try_tarball();

	my $repo = File::Temp->newdir;

	git("$repo", [qw(init --quiet)], env => { plain_git() });
	my ($pinned, $theirs) =
	  map { commit_files("$repo", $_, @paths) } pristine_dir(), $dir;
	my $stack = commit_patches("$repo", $pinned, @patches)->{head};

	git("$repo", [ qw(reset --quiet --hard), $stack ],
		env => { plain_git() });
	my $conflict = rebase("$repo", $pinned, $theirs);
	fail("$conflict\nNothing was changed.", $cure) if $conflict;
	return commits_as_patches("$repo", $theirs);
}

1;
