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
use MIME::Base64               qw(decode_base64 encode_base64);
use Digest::SHA                qw(sha256_hex);
use Uncontended::Sys::Command  qw(fail uninterrupted);
use Uncontended::Sys::Files    qw(put_file read_file);
use Uncontended::Stack::Series qw(read_state touched_files try_patches);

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

sub undo ($self)
{
	my $record = eval { decode_json(read_file($self->{record}))->{files} }
	  // fail("$self->{record} is damaged", 'Remove it and try again.');
	my $now = read_state($self->{dir}, keys %$record);
	my (%before, @edited);

	for my $path (sort keys %$record)
	{
		my ($saved, $after) = @{ $record->{$path} }{qw(before after)};

		$before{$path} = defined $saved ? decode_base64($saved) : undef;
		push @edited, $path
		  unless grep { $_ eq fingerprint($now->{$path}) } $after,
		  fingerprint($before{$path});
	}
	fail(
		join("\n  ",
			'these files changed after the stack was applied:', @edited),
		'Undo your changes to them first; unapply would lose them.'
	) if @edited;

	$self->restore(\%before);
	unlink $self->{record};
	return;
}

1;
