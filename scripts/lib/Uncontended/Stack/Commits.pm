package Uncontended::Stack::Commits;

# The stack as git commits.  Each carries a trailer that names its patch.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                 ();
use Uncontended::Stack::Series qw(is_patch_name);
use Uncontended::Sys::Command  qw(fail);
use Uncontended::Sys::Files    qw(read_file);
use Uncontended::Sys::Git      qw(git plain_git try_git);

our @EXPORT_OK =
  qw(apply_as_mail commit_folder commit_patches commits_as_patches rebase);

my @committer =
  qw(-c user.name=pg-uncontended -c user.email=release@pg-uncontended.invalid);

sub patch_name_of ($message)
{
	return $message =~ /^ *Stack-patch: *(\S+)/m ? "$1.patch" : undef;
}

# Commit a folder's files with no parent, leaving the work tree of $dir alone.
sub commit_folder ($dir, $files, $message)
{
	my $tmp = File::Temp->newdir;
	my %env = (
		plain_git(),
		GIT_DIR => git($dir, [qw(rev-parse --absolute-git-dir)]),
		GIT_WORK_TREE => $files,
		GIT_INDEX_FILE => "$tmp/index");

	git($files, [qw(-c core.compression=1 add --all --force)], env => \%env);
	my $tree = git($files, ['write-tree'], env => \%env);
	return git(
		$files,
		[ @committer, 'commit-tree', '-m', $message, $tree ],
		env => \%env);
}

# Make one commit for each patch on top of $base, touching no file, index or
# branch.  Returns { head }, or { failed => patch, output }.
sub commit_patches ($dir, $base, @patches)
{
	my $tmp = File::Temp->newdir;
	my %env = (GIT_INDEX_FILE => "$tmp/index");
	my ($has_name) =
	  try_git($dir, [qw(-c user.useConfigOnly=true var GIT_COMMITTER_IDENT)]);
	my $head = git($dir, [ 'rev-parse', "$base^{commit}" ]);

	git($dir, [ 'read-tree', $head ], env => \%env);
	for my $patch (@patches)
	{
		my %mail = git(
			$dir,
			[ 'mailinfo', "$tmp/message", "$tmp/diff" ],
			input => $patch->{text}) =~ /^(\w+): (.*)$/mg;
		my ($ok, undef, $err) = try_git(
			$dir,
			[ qw(apply --cached --whitespace=nowarn), "$tmp/diff" ],
			env => \%env);
		return { failed => $patch, output => $err } unless $ok;

		@env{ map { "GIT_AUTHOR_$_" } qw(NAME EMAIL DATE) } =
		  @mail{qw(Author Email Date)};
		@env{qw(GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL)} =
		  @mail{qw(Author Email)}
		  unless $has_name;
		my $tree = git($dir, ['write-tree'], env => \%env);
		$head = git(
			$dir,
			[ 'commit-tree', '-p', $head, $tree ],
			env => \%env,
			input => "$mail{Subject}\n\n" . read_file("$tmp/message"));
	}
	return { head => $head };
}

sub commit_as_patch ($dir, $commit)
{
	my $message =
	  git($dir, [ qw(log -1 --format=%B), $commit ], env => { plain_git() });
	my ($subject) = split /\n/, $message;
	my $name = patch_name_of($message);

	fail("commit \"$subject\" is a fix-up",
		'Fold it in with "git rebase -i --autosquash upstream".')
	  if $subject =~ /\A(?:fixup|squash|amend)!/;
	fail("commit \"$subject\" does not say which patch it is",
		'End its message with a line such as "Stack-patch: wal/my-change".')
	  unless defined $name && is_patch_name($name);

	my $text = git(
		$dir,
		[
			qw(format-patch -1 --stdout --zero-commit --no-signature),
			qw(--full-index --no-renames --no-stat),
			$commit
		],
		env => { plain_git() });
	return { name => $name, text => $text =~ s/\n*\z/\n/r };
}

sub commits_as_patches ($dir, $base)
{
	return map { commit_as_patch($dir, $_) }
	  split /\n/, git($dir, [ qw(rev-list --reverse), "$base..HEAD" ]);
}

# Run "git rebase" or "git am".  If it stops at a patch, returns that one's name
# and git's errors, and leaves git stopped there.
sub replay ($dir, $command, $args, $input = '')
{
	my ($ok, $out, $err) = try_git(
		$dir, [ @committer, $command, '--quiet', @$args ],
		input => $input,
		env => { plain_git() });

	return if $ok;
	my ($stopped, $patch) =
	  try_git($dir, [ @committer, $command, '--show-current-patch' ]);
	fail(
		"git $command failed:\n$out$err",
		'Mend what it reports and try again.') unless $stopped;
	return patch_name_of($patch), $err;
}

# Move the commits after $old onto $new, with three-way merges.  Returns a
# description of the conflict if there is one.
sub rebase ($dir, $old, $new)
{
	my ($name) = replay($dir, rebase => [ qw(--merge --onto), $new, $old ])
	  or return;

	return "patch $name conflicts in " . join ', ',
	  split /\n/, git($dir, [qw(diff --name-only --diff-filter=U)]);
}

# The same for patches, with no merge: what does not fit is left in .rej files.
sub apply_as_mail ($dir, @patches)
{
	my ($name, $err) = replay(
		$dir,
		am => [qw(--reject --whitespace=nowarn)],
		join "\n", map { $_->{text} } @patches) or return;

	return "patch $name does not fit " . join ', ',
	  $err =~ /^Applying patch (\S+) with \d+ reject/mg;
}

1;
