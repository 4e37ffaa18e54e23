package Uncontended::Sys::Git;

# Running git.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Sys::Command qw(fail uninterrupted);
use Uncontended::Sys::Run     qw(run try_run);

our @EXPORT_OK = qw(git try_git plain_git require_idle move_head);

sub try_git ($dir, $args, %how)
{
	return try_run([ 'git', @$args ], dir => $dir, %how);
}

sub git ($dir, $args, %how)
{
	return run([ 'git', @$args ], dir => $dir, %how) =~ s/\n\z//r;
}

# Variables that turn off personal settings, which would change an export.
sub plain_git ()
{
	return (
		GIT_CONFIG_GLOBAL => '/dev/null',
		GIT_CONFIG_NOSYSTEM => 1,
		GIT_CONFIG_COUNT => undef);
}

sub require_idle ($dir)
{
	my $git_dir = git($dir, [qw(rev-parse --absolute-git-dir)]);

	fail(
		"git is in the middle of a rebase, merge or \"git am\" in $dir",
		'Finish or abort it first; "git status" there says how.')
	  if grep { -e "$git_dir/$_" }
	  qw(rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD);
	return;
}

# Move the current branch and its files to $commit.  Uncommitted work in other
# files is carried along; if any is in the way, nothing happens.
sub move_head ($dir, $commit, $reason)
{
	try_git($dir, [qw(update-index -q --refresh)]);
	uninterrupted(
		sub () {
			my ($ok, undef, $err) =
			  try_git($dir, [ qw(read-tree -m -u HEAD), $commit ]);

			fail(
				"uncommitted work in $dir is in the way:\n$err",
				'Commit it, stash it or move it, and try again.') unless $ok;
			git($dir, [ 'update-ref', '-m', $reason, 'HEAD', $commit ]);
		});
	return;
}

1;
