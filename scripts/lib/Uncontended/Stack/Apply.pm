package Uncontended::Stack::Apply;

# "make apply" and "make unapply": the stack on a user's own tree.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Find qw(find);
use List::Util qw(first);
use Uncontended::Stack::Apply::Checkout;
use Uncontended::Stack::Apply::Plain;
use Uncontended::Stack::Apply::Quilt qw(pop_stack);
use Uncontended::Sys::Command        qw(fail);
use Uncontended::Sys::Files          qw(read_if_there);
use Uncontended::Stack::Merge        qw(merged_patches);
use Uncontended::Stack::Project      qw(pin version_in);
use Uncontended::Stack::Series       qw(try_patches);

our @EXPORT_OK = qw(apply_stack unapply_stack);

sub version_of ($dir)
{
	my $version = version_in(read_if_there("$dir/configure.ac") // '');

	return $version // fail(
		"$dir is not the top of a PostgreSQL source tree",
		'Set PGSRC to the folder that holds configure.ac.');
}

sub open_tree ($dir)
{
	my $kind = -e "$dir/.git" ? 'Checkout' : 'Plain';

	return "Uncontended::Stack::Apply::$kind"->new($dir);
}

# Make notices that a header changed only for an object whose dependencies it
# recorded, and would link others that disagree about shared memory.  Meson's
# objects are named *.c.o, and are all tracked.  Returns the first that is not.
sub untracked_object ($dir)
{
	my $makefile = read_if_there("$dir/src/Makefile.global");
	my $is_off = defined $makefile && $makefile !~ /^autodepend\s*=\s*yes/m;
	my @objects;

	find(
		{
			no_chdir => 1,
			wanted => sub () { push @objects, $_ if m{/[^/.]+\.o\z} }
		},
		"$dir/");
	return
	  first { $is_off || !-e s{([^/]+?)(?:_srv|_shlib)?\.o\z}{.deps/$1.Po}r }
	  sort @objects;
}

# How many of the patches, counted from the first, the files already have.
sub applied_count ($state, @patches)
{
	pop @patches
	  while @patches
	  && try_patches($state, \@patches, reverse => 1)->{failed};
	return scalar @patches;
}

# The patches, as they must be to fit this tree's version.
sub patches_for ($dir, $merge, @patches)
{
	my ($found, $pinned) = (version_of($dir), pin()->{version});
	my $same_major = $found =~ /\A(\d+)\./ && $1 == int $pinned;

	return @patches if $found eq $pinned;
	fail(
		"$dir is PostgreSQL $found, and the patches are for $pinned",
		'Check out REL_'
		  . ($pinned =~ tr/./_/r)
		  . ', or unpack that release'
		  . ($same_major ? ', or add MERGE=1 to try a merge.' : '.')
	) unless $merge && $same_major;

	say
	  "Warning: merging into $found. The result is untested; run its own \"make check-world\".";
	return merged_patches($dir, @patches);
}

sub apply_stack ($dir, $merge, @chosen)
{
	my @patches = patches_for($dir, $merge, @chosen);
	my $tree = open_tree($dir);
	my $applied = applied_count($tree->files_for(@patches), @patches);

	if ($applied == @patches)
	{
		say "$dir already has the stack";
		return;
	}
	fail("$dir has part of the stack, or another version of it",
		'Run "make unapply" on it first.')
	  if $applied || $tree->has_our_changes;
	fail(
		"$dir was built without --enable-depend, so its objects would go stale, such as $_",
		'Run "make clean" where it was built first.'
	) for untracked_object($dir) // ();

	my $result = $tree->apply(@patches);
	fail(
		"patch $result->{failed}{name} does not fit $dir, which is unchanged:\n$result->{output}",
		"The files named differ from the release. Set those changes aside, or start from a clean tree."
	) if $result->{failed};
	say 'Applied ', scalar @patches, " patches to $dir";
	return;
}

sub unapply_stack ($dir, @patches)
{
	version_of($dir);

	my $tree = open_tree($dir);
	if ($tree->has_our_changes)
	{
		$tree->undo(@patches);
	}
	elsif (!pop_stack($dir))
	{
		# Perhaps it was patched with patch(1).
		my $state = $tree->files_for(@patches);

		splice @patches, applied_count($state, @patches);
		if (!@patches)
		{
			say "$dir does not have the stack";
			return;
		}
		$tree->restore(try_patches($state, \@patches, reverse => 1)->{state});
	}
	say "Removed the stack from $dir";
	say 'Run "make clean" there before you build again.'
	  if untracked_object($dir);
	return;
}

1;
