package Uncontended::Stack::Series;

# The ordered patches, and what they do to a tree.
#
# A patch is { name, text }, where name is its line in patches/series.  The
# state of a tree is { path => bytes }, with undef for a file that is absent.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Digest::SHA qw(sha256_hex);
use Exporter 'import';
use File::Temp                  ();
use List::Util                  qw(any uniq);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(read_if_there read_text write_file);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(try_run);

our @EXPORT_OK =
  qw(series headers subjects subject_of subject_patches series_digest is_patch_name
  touched_files added_files test_dirs read_state try_patches patch_state);

sub is_patch_name ($name)
{
	return $name =~ m{\A[\w-]+/[\w-]+\.patch\z}a;
}

sub series ()
{
	my $dir = root() . '/patches';
	my @names = grep { length } map { s/#.*|^\s+//gr =~ s/\s+\z//r }
	  split /\n/, read_text("$dir/series");

	for my $name (@names)
	{
		fail(
			"patches/series lists \"$name\", and there is no such patch",
			'Each line is subject/name.patch; "make export" writes the file.'
		) unless is_patch_name($name) && -f "$dir/$name";
	}
	return map { +{ name => $_, text => read_text("$dir/$_") } } @names;
}

sub subject_of ($patch)
{
	return $patch->{name} =~ s{/.*}{}r;
}

sub subjects ()
{
	return uniq map { subject_of($_) } series();
}

# A patch's subject line and trailers, by name.
sub headers ($patch)
{
	my ($message) = split /^diff --git /m, $patch->{text};

	return { $message =~ s/\n (?=\S)/ /gr =~
		  /^([A-Z][\w-]+): (?:\[PATCH\] )?(.*)$/mg };
}

# The patches of these subjects, with the base patches that they need.
sub subject_patches (@subjects)
{
	my %wanted = map { $_ => 1 } @subjects;
	my $is_needed = sub ($patch) {
		my $by = headers($patch)->{'Needed-by'} // return 1;
		return any { $wanted{$_} } split /, */, $by;
	};

	return grep {
		$wanted{ subject_of($_) }
		  || subject_of($_) eq 'base' && $is_needed->($_)
	} series();
}

sub series_digest (@patches)
{
	return sha256_hex(map { "$_->{name}\0$_->{text}\0" } @patches);
}

sub touched_files (@patches)
{
	return uniq map { $_->{text} =~ m{^diff --git a/(\S+) b/}mg } @patches;
}

sub added_files (@patches)
{
	return
	  map { $_->{text} =~ m{^diff --git a/(\S+) b/.*\nnew file }mg } @patches;
}

# The folders in which the patches add or change a test.
sub test_dirs (@patches)
{
	return uniq map { m{\A(.+)/(?:t|sql|specs)/[^/]+\z} }
	  touched_files(@patches);
}

sub read_state ($dir, @paths)
{
	return { map { $_ => scalar read_if_there("$dir/$_") } @paths };
}

# Apply patches to a copy of a state, with no fuzz; "reverse" takes them off.
# Returns { state, offsets }, or { failed => patch, output } for the first
# that does not fit.
sub try_patches ($state, $patches, %how)
{
	my $dir = File::Temp->newdir;
	my @offsets;

	write_file("$dir/$_", $state->{$_})
	  for grep { defined $state->{$_} } keys %$state;

	for my $patch ($how{reverse} ? reverse @$patches : @$patches)
	{
		my ($ok, $out, $err) = try_run(
			[
				qw(patch -p1 --force --fuzz=0 --no-backup-if-mismatch),
				$how{reverse} ? '--reverse' : ()
			],
			dir => "$dir",
			input => $patch->{text});

		return { failed => $patch, output => $out . $err } unless $ok;
		push @offsets, $patch->{name} if $out =~ /\(offset /;
	}
	return { state => read_state($dir, keys %$state), offsets => \@offsets };
}

# The same for a pristine state, where a misfit is the patch's own fault.
sub patch_state ($state, @patches)
{
	my $result = try_patches($state, \@patches);

	fail(
		"patch $result->{failed}{name} does not apply:\n$result->{output}",
		'Restore it with git, and change patches with "make edit" and "make export".'
	) if $result->{failed};
	return $result->{state};
}

1;
