package Uncontended::Stack::Apply::Plain;

# The stack as plain edits in an unpacked tarball.
#
# Before the first edit, a record of each file's bytes before and after goes
# into the tree.  With it we can undo any version of the stack, and an apply
# that was killed half way.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use JSON::PP;
use MIME::Base64                     qw(decode_base64 encode_base64);
use Digest::SHA                      qw(sha256_hex);
use Uncontended::Stack::Apply::Quilt qw(quilt_backups);
use Uncontended::Sys::Command        qw(fail uninterrupted);
use Uncontended::Sys::Files          qw(put_file read_file);
use Uncontended::Stack::Series       qw(read_state touched_files try_patches);

sub new ($class, $dir)
{
	return bless { dir => $dir, record => "$dir/.pg-uncontended" }, $class;
}

sub files_for ($self, @patches)
{
	return read_state($self->{dir}, touched_files(@patches));
}

sub has_our_changes ($self)
{
	return -e $self->{record};
}

sub fingerprint ($bytes)
{
	return defined $bytes ? sha256_hex($bytes) : 'absent';
}

# Write all of a state or, if a file cannot be written, none of it.
sub restore ($self, $state)
{
	my $dir = $self->{dir};
	my $old = read_state($dir, keys %$state);
	my $put = sub ($files) {
		put_file("$dir/$_", $files->{$_}) for sort keys %$files;
		return 1;
	};

	uninterrupted(
		sub () {
			return if eval { $put->($state) };
			my $error = $@;
			$put->($old);
			die $error;
		});
	return;
}

sub apply ($self, @patches)
{
	my $before = $self->files_for(@patches);
	my $result = try_patches($before, \@patches);
	my %record;

	return $result if $result->{failed};
	for my $path (keys %$before)
	{
		$record{$path}{after} = fingerprint($result->{state}{$path});
		$record{$path}{before} = encode_base64($before->{$path})
		  if defined $before->{$path};
	}

	# The record's name sorts first, so it is written first.
	$self->restore(
		{
			%{ $result->{state} },
			'.pg-uncontended' => JSON::PP->new->canonical->encode(
				{ format => 1, files => \%record })
		});
	return $result;
}

# A file that has changed since, without the stack and with those changes; undef
# if they cannot be told apart.  The stack turns $before into $after.
sub without_stack ($before, $after, $path, $bytes, @patches)
{
	my $off =
	  try_patches({ %$after, $path => $bytes }, \@patches, reverse => 1);
	return $off->{state}{$path} if $off->{state};

	# It may have been put back from a copy that never had the stack.
	return try_patches({ %$before, $path => $bytes }, \@patches)->{failed}
	  ? undef
	  : $bytes;
}

sub undo ($self, @patches)
{
	my $dir = $self->{dir};
	my $record = eval { decode_json(read_file($self->{record}))->{files} }
	  // fail("$self->{record} is damaged", 'Remove it and try again.');
	my %before = map {
		$_ => scalar(
			defined $record->{$_}{before}
			? decode_base64($record->{$_}{before})
			: undef)
	} keys %$record;
	my (%wanted, @edited, $after);

	for my $path (sort keys %$record)
	{
		for my $file ($path, quilt_backups($dir, $path))
		{
			my $now = read_state($dir, $file)->{$file};

			$wanted{$file} = $before{$path};
			next
			  if grep { $_ eq fingerprint($now) } $record->{$path}{after},
			  fingerprint($before{$path});
			$after //= try_patches(\%before, \@patches)->{state} // {};
			$wanted{$file} =
				fingerprint($after->{$path}) eq $record->{$path}{after}
			  ? without_stack(\%before, $after, $path, $now, @patches)
			  : undef;
			next if defined $wanted{$file};
			$file eq $path ? push @edited, $path : delete $wanted{$file};
		}
	}
	fail(
		join("\n  ",
			'these files changed after the stack was applied:', @edited),
		'Undo your changes to them first, with "quilt pop" if it made them; unapply would lose them.'
	) if @edited;

	$self->restore(\%wanted);
	unlink $self->{record};
	return;
}

1;
