package Uncontended::Stack::Edit;

# "make edit", "make export" and "make repin": the stack as commits in edit/.
#
# That repository remembers the commit and the state of patches/ at which the
# two last agreed, so neither direction can overwrite newer work.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Sys::Command qw(fail uninterrupted);
use Uncontended::Sys::Files
  qw(put_file read_file remove_dir sha256_file write_file);
use Uncontended::Stack::Commits
  qw(apply_as_mail commit_patches commits_as_patches rebase);
use Uncontended::Sys::Git qw(git move_head plain_git require_idle try_git);
use Uncontended::Stack::Project qw(cache_dir pin root);
use Uncontended::Stack::Series  qw(series series_digest);
use Uncontended::Stack::Tarball
  qw(tarball try_tarball tarball_version unpack_tarball);

our @EXPORT_OK = qw(edit_stack export_stack repin_stack has_unexported_work);

my $edit = root() . '/edit';

sub recalled ($key)
{
	my (undef, $value) = try_git($edit, [ 'config', "stack.$key" ]);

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
	return git($edit, [qw(status --porcelain)]) ne '';
}

sub has_unexported_work ()
{
	return -e "$edit/.git"
	  && (is_dirty()
		|| git($edit, [qw(rev-parse HEAD)]) ne recalled('head'));
}

# Commit a release's files with no parent, leaving the work tree alone.
sub commit_release ($dir, $file, $version)
{
	my $git_dir = git($dir, [qw(rev-parse --absolute-git-dir)]);
	my $files = "$git_dir/release";
	my %env = (
		plain_git(),
		GIT_DIR => $git_dir,
		GIT_WORK_TREE => $files,
		GIT_INDEX_FILE => "$files.index",
		map {
			(   "GIT_${_}_NAME" => 'PostgreSQL release',
				"GIT_${_}_EMAIL" => 'release@pg-uncontended.invalid')
		} qw(AUTHOR COMMITTER));

	remove_dir($files);
	unpack_tarball($file, $files);
	git($files, [qw(-c core.compression=1 add --all --force)], env => \%env);
	my $tree = git($files, ['write-tree'], env => \%env);
	my $commit = git(
		$files,
		[ 'commit-tree', '-m', "PostgreSQL $version", $tree ],
		env => \%env);
	remove_dir($files);
	unlink "$files.index";
	return $commit;
}

# The ref of a release, which is committed the first time it is needed.
sub release_ref ($dir, $pin, $find_tarball)
{
	my $release = "refs/releases/$pin->{sha256}";
	my ($known) = try_git($dir, [ qw(rev-parse --verify), $release ]);

	git($dir,
		[
			'update-ref', $release,
			commit_release($dir, $find_tarball->(), $pin->{version})
		]) unless $known;
	return $release;
}

sub import_patches ($dir)
{
	my $release = release_ref($dir, pin(), \&tarball);
	my $result = commit_patches($dir, $release, series());
	fail("patch $result->{failed}{name} does not apply:\n$result->{output}",
		'Restore it with git.')
	  if $result->{failed};
	git($dir, [ qw(update-ref refs/tags/upstream), $release ]);
	return $result->{head};
}

# $start returns the commit to check out in the new repository.
sub create_edit_dir ($start = \&import_patches)
{
	my $draft = root() . '/build/edit';

	remove_dir($draft);
	git(root(),
		[ qw(init --quiet --initial-branch=stack), $draft ],
		env => { plain_git() });
	git($draft, [qw(config core.autocrlf false)]);
	git($draft, [ qw(reset --quiet --hard), $start->($draft) ]);
	note_agreement($draft);
	rename $draft, $edit
	  or fail("cannot create $edit: $!", 'Move what is there.');
	return;
}

sub update_edit_dir ()
{
	my $dir = $edit;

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
	return $dir;
}

sub edit_stack ()
{
	update_edit_dir();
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

# Write the commits after $base to patches/, along with any other %files.
sub write_patches ($dir, $base, %files)
{
	my @patches = commits_as_patches($dir, $base);

	for my $patch (@patches)
	{
		fail(
			"two commits claim to be $patch->{name}",
			'Give each its own Stack-patch trailer.'
		) if $files{ $patch->{name} };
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

sub require_committed ($dir)
{
	require_idle($dir);
	fail('edit/ has uncommitted changes',
		'Commit them or stash them; only commits are exported.')
	  if is_dirty();
	return;
}

sub is_based_on ($dir, $release)
{
	return (try_git($dir, [ qw(merge-base --is-ancestor), $release, 'HEAD' ]))
	  [0];
}

sub export_stack ()
{
	my $dir = $edit;

	fail('there is no edit/ to export from', 'Run "make edit" first.')
	  unless -e "$dir/.git";
	require_committed($dir);
	fail('edit/ is not based on the pinned release',
		'If you are moving the pin, run "make repin" again to finish.')
	  unless is_based_on($dir, 'refs/tags/upstream');
	if (recalled('patches') ne patches_state())
	{
		diverged() if has_unexported_work();
		fail('patches/ is newer than edit/', 'Run "make edit" to catch up.');
	}
	say 'Exported ', write_patches($dir, 'refs/tags/upstream'), ' patches';
	return;
}

# Without the pinned release there is nothing to merge from.  So make edit/ from
# the new one, and stop at a patch that does not fit with all its context.
sub start_on_release ($file, $pin)
{
	say
	  'The pinned tarball cannot be had; applying the patches to the new one';
	create_edit_dir(
		sub ($dir) {
			release_ref($dir, $pin, sub () { $file });
		});

	my $misfit = apply_as_mail($edit, series()) // return;
	return fail(
		"$misfit\nThe pin and the patches are unchanged.",
		'In edit/, make the changes that the .rej files hold, remove those, and run "git add --all" and'
		  . ' "git am --continue". Then run this command again. To give up, remove edit/.'
	);
}

# Rebase edit/ onto another release, then make that the pin.  After a conflict
# has been resolved there, a second call finishes.
sub repin_stack ($file)
{
	my %pin =
	  (version => tarball_version($file), sha256 => sha256_file($file));
	fail("$file is not compressed with bzip2, and others could not fetch it",
		"Use postgresql-$pin{version}.tar.bz2.")
	  if read_file($file) !~ /\ABZh/;

	start_on_release($file, \%pin) unless -e "$edit/.git" || try_tarball();

	my $dir = update_edit_dir();
	require_committed($dir);
	my $release = release_ref($dir, \%pin, sub () { $file });
	if (!is_based_on($dir, $release))
	{
		fail('edit/ has work that is not exported',
			'Run "make export" first.')
		  if has_unexported_work();
		my $conflict = rebase($dir, 'refs/tags/upstream', $release);
		fail(
			"$conflict\nThe pin and the patches are unchanged.",
			'Resolve it in edit/, run "git rebase --continue" there, and then this command again.'
			  . ' To give up, run "git rebase --abort" there.') if $conflict;
	}

	fail('edit/ has none of the patches',
		'Remove it, and run this command again.')
	  unless git($dir, [ qw(rev-list --count), "$release..HEAD" ]);
	write_file(cache_dir() . "/postgresql-$pin{version}.tar.bz2",
		read_file($file));
	write_patches($dir, $release,
		upstream => read_file(root() . '/patches/upstream') =~
		  s/^(version|sha256)\b.*/$1 = $pin{$1}/gmr);
	git($dir, [ qw(update-ref refs/tags/upstream), $release ]);
	say "The pin is now $pin{version}. Run \"make check-world torture\".";
	return;
}

1;
