package Uncontended::Stack::Apply::Quilt;

# A tree in which quilt or dpkg-source has applied patches, ours or others.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Spec;
use List::Util                qw(all);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_if_there);
use Uncontended::Sys::Run     qw(run);

our @EXPORT_OK = qw(pop_stack quilt_backups);

sub applied ($dir)
{
	return split /\r?\n/, read_if_there("$dir/.pc/applied-patches") // '';
}

# The copies of a file that "quilt pop" would bring back, relative to the tree.
sub quilt_backups ($dir, $path)
{
	return grep { -s "$dir/$_" } map { ".pc/$_/$path" } applied($dir);
}

# If quilt applied our patches, have it take them off, so that its record stays
# true.  Returns whether it had.
sub pop_stack ($dir)
{
	my $folder = File::Spec->rel2abs(
		(read_if_there("$dir/.pc/.quilt_patches") // 'patches') =~ s/\s+\z//r,
		$dir);
	my $is_ours = sub ($name) {
		return
		  scalar((read_if_there("$folder/$name") // '') =~ /^Stack-patch: /m);
	};
	my @applied = applied($dir);

	shift @applied while @applied && !$is_ours->($applied[0]);
	return 0 unless @applied;
	fail(
		"quilt has applied other patches on top of the stack in $dir",
		"Run \"quilt pop $applied[0]\" and \"quilt pop\" there, and push the others again."
	) unless all { $is_ours->($_) } @applied;
	run([ qw(quilt --quiltrc - pop -R), scalar @applied ],
		dir => $dir,
		cure => 'Install quilt, or set aside the changes that it reports.');
	return 1;
}

1;
