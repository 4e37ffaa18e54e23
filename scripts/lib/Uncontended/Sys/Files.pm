package Uncontended::Sys::Files;

# Reading and writing whole files.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Digest::SHA;
use Exporter 'import';
use Fcntl          qw(LOCK_EX LOCK_NB);
use File::Basename qw(dirname);
use File::Path     qw(make_path remove_tree);
use File::Spec;
use JSON::PP                  ();
use Uncontended::Sys::Command qw(fail);

our @EXPORT_OK =
  qw(open_file read_file read_if_there read_text try_write write_file append_file put_file
  try_lock sha256_file decode_bytes make_dir names_in remove_dir user_path);

# A path as the user typed it, made absolute.
sub user_path ($path)
{
	$path =~ s{\A~(?=/|\z)}{$ENV{HOME}} if $ENV{HOME};
	return File::Spec->rel2abs($path);
}

sub open_file ($path)
{
	open my $in, '<:raw', $path
	  or fail("cannot read $path: $!", 'Check its name and permissions.');
	return $in;
}

sub read_file ($path)
{
	my $in = open_file($path);
	my $bytes = do { local $/ = undef; <$in> };
	close $in;
	return $bytes // fail("cannot read $path: $!", 'Name a plain file.');
}

sub read_if_there ($path)
{
	return -e $path ? read_file($path) : undef;
}

# A file that people edit, without the byte order mark and CRLF line ends
# that their editor or git may have added.
sub read_text ($path)
{
	my $text = read_file($path);

	fail("$path is in UTF-16", 'Save it as UTF-8.')
	  if $text =~ /\A(?:\xFF\xFE|\xFE\xFF)/;
	fail("$path has bare carriage returns for line ends",
		'Save it with LF or CRLF.')
	  if $text =~ /\A[^\n]*\r[^\n]*\z/;
	$text =~ s/\A\xEF\xBB\xBF//;
	$text =~ s/\r\n/\n/g if $text =~ /\A[^\n]*\r\n/;
	return $text;
}

sub try_write ($path, $mode, $bytes)
{
	open my $out, "$mode:raw", $path or return 0;
	my $written = print {$out} $bytes;

	return close($out) && $written;
}

# Replace a file in one step, keeping its mode and owner.
sub write_file ($path, $bytes)
{
	my $draft = "$path.draft$$";
	my @old = stat $path;

	make_dir(dirname($path));
	my $written = try_write($draft, '>', $bytes);
	if ($written && @old)
	{
		chown @old[ 4, 5 ], $draft;
		chmod $old[2] & 07777, $draft;
	}
	return if $written && rename $draft, $path;

	my $reason = $!;
	unlink $draft;
	return fail("cannot write $path: $reason",
		'Check the permissions and the free space there.');
}

sub append_file ($path, $bytes)
{
	return if try_write($path, '>>', $bytes);
	return fail("cannot write $path: $!",
		'Check the permissions and the free space there.');
}

# A handle that holds the lock on a file or folder, or undef if another has it.
sub try_lock ($path)
{
	open my $lock, '<', $path or return;    ## no critic (RequireBriefOpen)
	return flock($lock, LOCK_EX | LOCK_NB) ? $lock : undef;
}

# Give a file these bytes, or remove it for undef.  A file that is already
# right keeps its time stamp, so make does not rebuild from it.
sub put_file ($path, $bytes)
{
	my $old = read_if_there($path);

	if (defined $bytes)
	{
		write_file($path, $bytes) unless defined $old && $old eq $bytes;
	}
	elsif (defined $old)
	{
		unlink $path
		  or fail("cannot remove $path: $!", 'Check the permissions there.');
		1 while rmdir($path = dirname($path));
	}
	return;
}

sub sha256_file ($path)
{
	return Digest::SHA::sha256_hex(read_file($path));
}

# Decode JSON whose strings are bytes, as paths and users' scripts are.  Perl
# would otherwise hand them to the system encoded a second time.
sub decode_bytes ($json)
{
	return as_bytes(JSON::PP->new->decode($json));
}

sub as_bytes ($value)
{
	return [ map { as_bytes($_) } @$value ] if ref $value eq 'ARRAY';
	return { map { as_bytes($_) } %$value } if ref $value eq 'HASH';
	utf8::downgrade($value, 1) if utf8::is_utf8($value);
	return $value;
}

# What a folder holds, sorted; nothing if it cannot be read.
sub names_in ($dir)
{
	opendir my $list, $dir or return;
	my @names = sort grep { !/\A\.\.?\z/ } readdir $list;
	return @names;
}

sub make_dir ($dir)
{
	make_path($dir, { error => \my $errors });
	fail("cannot create $dir: " . join(', ', values %{ $errors->[0] // {} }),
		'Check the permissions and the free space there.')
	  unless -d $dir;
	return $dir;
}

sub remove_dir ($dir)
{
	remove_tree($dir, { error => \my $errors });
	fail("cannot remove $dir",
		'It may belong to another user; remove it as that user.')
	  if -e $dir;
	return;
}

1;
