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
use File::Temp                ();
use Uncontended::Sys::Command qw(fail uninterrupted);
use Uncontended::Sys::Files   qw(put_file read_file remove_dir write_file);
use Uncontended::Stack::Commits
  qw(apply_as_mail commit_folder commit_patches commits_as_patches rebase);
use Uncontended::Sys::Git qw(git move_head plain_git require_idle try_git);
use Uncontended::Stack::Project
  qw(cache_dir known_releases minor_of pin root);
use Uncontended::Stack::Series qw(series series_digest);
use Uncontended::Stack::Tarball
  qw(identify_tarball tarball try_tarball unpack_tarball);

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

# The ref of a release, which is committed the first time it is needed.
sub release_ref ($dir, $release, $file = undef)
{
	my $ref = "refs/releases/$release->{sha256}";
	my $files = File::Temp->newdir(DIR => "$dir/.git");
	my ($known) = try_git($dir, [ qw(rev-parse --verify), $ref ]);

	return $ref if $known;
	unpack_tarball($file // tarball(), "$files");
	git($dir,
		[
			'update-ref', $ref,
			commit_folder($dir, "$files", "PostgreSQL $release->{version}")
		]);
	return $ref;
}

sub import_patches ($dir)
{
	my $release = release_ref($dir, pin());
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
	if (!-e "$edit/.git")
	{
		say 'Creating edit/';
		create_edit_dir();
	}
	elsif (recalled('patches') ne patches_state())
	{
		require_idle($edit);
		diverged() if has_unexported_work();
		move_head($edit, import_patches($edit), 'make edit');
		note_agreement($edit);
	}
	return;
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
sub write_patches ($base, %files)
{
	my @patches = commits_as_patches($edit, $base);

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
			note_agreement($edit);
		});
	return scalar @patches;
}

sub require_committed ()
{
	require_idle($edit);
	fail('edit/ has uncommitted changes',
		'Commit them or stash them; only commits are exported.')
	  if is_dirty();
	return;
}

sub is_based_on ($release)
{
	return (
		try_git($edit, [ qw(merge-base --is-ancestor), $release, 'HEAD' ]))
	  [0];
}

sub export_stack ()
{
	fail('there is no edit/ to export from', 'Run "make edit" first.')
	  unless -e "$edit/.git";
	require_committed();
	fail('edit/ is not based on the pinned release',
		'If you are moving the pin, run "make repin" again to finish.')
	  unless is_based_on('refs/tags/upstream');
	if (recalled('patches') ne patches_state())
	{
		diverged() if has_unexported_work();
		fail('patches/ is newer than edit/', 'Run "make edit" to catch up.');
	}
	say 'Exported ', write_patches('refs/tags/upstream'), ' patches';
	return;
}

# Without the pinned release there is nothing to merge from.  So make edit/ from
# the new one, and stop at a patch that does not fit with all its context.
sub start_on_release ($file, $pin)
{
	say
	  'The pinned tarball cannot be had; applying the patches to the new one';
	create_edit_dir(sub ($dir) { release_ref($dir, $pin, $file) });

	my $misfit = apply_as_mail($edit, series()) // return;
	return fail(
		"$misfit\nThe pin and the patches are unchanged.",
		'In edit/, make the changes that the .rej files hold, remove those, and run "git add --all" and'
		  . ' "git am --continue". Then run this command again. To give up, remove edit/.'
	);
}

# The text of patches/upstream with another pin.
sub upstream_from ($pin)
{
	my ($comment) =
	  read_file(root() . '/patches/upstream') =~ /\A((?:#.*\n)*)/;
	my @later = grep {
		int $_->{version} == int $pin->{version}
		  && minor_of($_->{version}) > minor_of($pin->{version})
	} known_releases();

	return $comment . join "\n",
	  map { "version = $_->{version}\nsha256 = $_->{sha256}\n" } $pin, @later;
}

# Rebase edit/ onto another release, then make that the pin.  After a conflict
# has been resolved there, a second call finishes.
sub repin_stack ($file)
{
	my %pin = %{ identify_tarball($file) };

	fail("$file is not compressed with bzip2, and others could not fetch it",
		"Use postgresql-$pin{version}.tar.bz2.")
	  if read_file($file) !~ /\ABZh/;

	start_on_release($file, \%pin) unless -e "$edit/.git" || try_tarball();

	update_edit_dir();
	require_committed();
	my $release = release_ref($edit, \%pin, $file);
	if (!is_based_on($release))
	{
		fail('edit/ has work that is not exported',
			'Run "make export" first.')
		  if has_unexported_work();
		my $conflict = rebase($edit, 'refs/tags/upstream', $release);
		fail(
			"$conflict\nThe pin and the patches are unchanged.",
			'Resolve it in edit/, run "git rebase --continue" there, and then this command again.'
			  . ' To give up, run "git rebase --abort" there.') if $conflict;
	}

	fail('edit/ has none of the patches',
		'Remove it, and run this command again.')
	  unless git($edit, [ qw(rev-list --count), "$release..HEAD" ]);
	write_file(cache_dir() . "/postgresql-$pin{version}.tar.bz2",
		read_file($file));
	write_patches($release, upstream => upstream_from(\%pin));
	git($edit, [ qw(update-ref refs/tags/upstream), $release ]);
	say "The pin is now $pin{version}. Run \"make check-world torture\".";
	return;
}

1;
