package Uncontended::Edit;

# "make edit" and "make export": the stack as commits in edit/, and back.
#
# That repository remembers the commit and the state of patches/ at which the
# two last agreed, so neither direction can overwrite newer work.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Command qw(fail uninterrupted);
use Uncontended::Files   qw(put_file remove_dir);
use Uncontended::Git
  qw(commit_patches git move_head patch_name_of require_idle try_git);
use Uncontended::Project qw(pin root);
use Uncontended::Series  qw(is_patch_name series series_digest);
use Uncontended::Tarball qw(tarball unpack_tarball);

our @EXPORT_OK = qw(edit_stack export_stack has_unexported_work);

# Personal settings would change the bytes of an export.
my %plain = (
	env => {
		GIT_CONFIG_GLOBAL => '/dev/null',
		GIT_CONFIG_NOSYSTEM => 1,
		GIT_CONFIG_COUNT => undef,
	});

sub edit_dir ()
{
	return root() . '/edit';
}

sub recalled ($key)
{
	my (undef, $value) = try_git(edit_dir(), [ 'config', "stack.$key" ]);

	return $value =~ s/\n\z//r;
}

sub patches_state ()
{
	return pin()->{sha256} . series_digest(series());
}

sub note_agreement ($dir)
{
	git($dir, [ qw(config stack.head), git($dir, [qw(rev-parse HEAD)]) ]);
	git($dir, [ qw(config stack.patches), patches_state() ]);
	return;
}

sub is_dirty ()
{
	return git(edit_dir(), [qw(status --porcelain)]) ne '';
}

sub has_unexported_work ()
{
	return -e edit_dir() . '/.git'
	  && (is_dirty()
		|| git(edit_dir(), [qw(rev-parse HEAD)]) ne recalled('head'));
}

# Commit a release's files with no parent, leaving the work tree alone.
sub commit_release ($dir, $file, $version)
{
	my $git_dir = git($dir, [qw(rev-parse --absolute-git-dir)]);
	my $files = "$git_dir/release";
	my %env = (
		%{ $plain{env} },
		GIT_DIR => $git_dir,
		GIT_WORK_TREE => $files,
		GIT_INDEX_FILE => "$files.index",
		map {
			(
				"GIT_${_}_NAME" => 'PostgreSQL release',
				"GIT_${_}_EMAIL" => 'release@pg-uncontended.invalid')
		} qw(AUTHOR COMMITTER));

	remove_dir($files);
	unpack_tarball($file, $files);
	git($files, [qw(-c core.compression=1 add --all --force)], env => \%env);
	my $tree = git($files, ['write-tree'], env => \%env);
	my $commit =
	  git($files, [ 'commit-tree', '-m', "PostgreSQL $version", $tree ],
		env => \%env);
	remove_dir($files);
	unlink "$files.index";
	return $commit;
}

sub import_patches ($dir)
{
	my $pin = pin();
	my $release = "refs/releases/$pin->{sha256}";
	my ($known) = try_git($dir, [ qw(rev-parse --verify), $release ]);

	git($dir,
		[ 'update-ref', $release, commit_release($dir, tarball(), $pin->{version}) ])
	  unless $known;

	my $result = commit_patches($dir, $release, series());
	fail("patch $result->{failed}{name} does not apply:\n$result->{output}",
		'Restore it with git.')
	  if $result->{failed};
	git($dir, [ qw(update-ref refs/tags/upstream), $release ]);
	return $result->{head};
}

sub create_edit_dir ()
{
	my $draft = root() . '/build/edit';

	remove_dir($draft);
	git(root(), [ qw(init --quiet --initial-branch=stack), $draft ], %plain);
	git($draft, [qw(config core.autocrlf false)]);
	git($draft, [ qw(reset --quiet --hard), import_patches($draft) ]);
	note_agreement($draft);
	rename $draft, edit_dir()
	  or fail('cannot create ' . edit_dir() . ": $!", 'Move what is there.');
	return;
}

sub edit_stack ()
{
	my $dir = edit_dir();

	if (!-e "$dir/.git")
	{
		say 'Creating edit/';
		create_edit_dir();
	}
	elsif (recalled('patches') ne patches_state())
	{
		require_idle($dir);
		diverged() if has_unexported_work();
		move_head($dir, import_patches($dir), 'make edit');
		note_agreement($dir);
	}
	say 'edit/ holds the stack as commits on the tag "upstream".';
	say 'Change them with git, then run "make export".';
	return;
}

sub diverged ()
{
	return fail(
		'patches/ has changed since edit/ was made from it, and one would overwrite the other',
		'Move edit/ aside, run "make edit", and cherry-pick your work from the old folder.'
	);
}

sub commit_as_patch ($dir, $commit)
{
	my $message = git($dir, [ qw(log -1 --format=%B), $commit ], %plain);
	my ($subject) = split /\n/, $message;
	my $name = patch_name_of($message);

	fail("commit \"$subject\" is a fix-up",
		'Fold it in with "git rebase -i --autosquash upstream".')
	  if $subject =~ /\A(?:fixup|squash|amend)!/;
	fail(
		"commit \"$subject\" does not say which patch it is",
		'End its message with a line such as "Stack-patch: wal/my-change".')
	  unless defined $name && is_patch_name($name);

	my $text = git(
		$dir,
		[
			qw(format-patch -1 --stdout --zero-commit --no-signature),
			qw(--full-index --no-renames --no-stat), $commit
		],
		%plain);
	return { name => $name, text => $text =~ s/\n*\z/\n/r };
}

# Write the commits after $base to patches/.
sub write_patches ($dir, $base)
{
	my @patches = map { commit_as_patch($dir, $_) }
	  split /\n/, git($dir, [ qw(rev-list --reverse), "$base..HEAD" ]);
	my %files;

	for my $patch (@patches)
	{
		fail("two commits claim to be $patch->{name}",
			'Give each its own Stack-patch trailer.')
		  if $files{ $patch->{name} };
		$files{ $patch->{name} } = $patch->{text};
	}
	$files{ $_->{name} } //= undef for series();
	$files{series} = join '', map { "$_->{name}\n" } @patches;

	uninterrupted(
		sub () {
			put_file(root() . "/patches/$_", $files{$_}) for sort keys %files;
			note_agreement($dir);
		});
	return scalar @patches;
}

sub export_stack ()
{
	my $dir = edit_dir();

	fail('there is no edit/ to export from', 'Run "make edit" first.')
	  unless -e "$dir/.git";
	require_idle($dir);
	fail('edit/ has uncommitted changes',
		'Commit them or stash them; only commits are exported.')
	  if is_dirty();
	if (recalled('patches') ne patches_state())
	{
		diverged() if has_unexported_work();
		fail('patches/ is newer than edit/', 'Run "make edit" to catch up.');
	}
	say 'Exported ', write_patches($dir, 'refs/tags/upstream'), ' patches';
	return;
}

1;
