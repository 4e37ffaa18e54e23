package Uncontended::Build::Extension;

# Adding contrib/pg_contention to a build.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Digest::SHA qw(sha256_hex);
use Exporter 'import';
use Uncontended::Sys::Files     qw(read_file remove_dir write_file);
use Uncontended::Stack::Project qw(root);

our @EXPORT_OK = qw(copy_extension extension_digest);

# Its source, without what a user's own "make" may have left there.
sub extension_files ()
{
	my $dir = root() . '/contrib/pg_contention';

	opendir my $list, $dir or return ();
	return map { $_ => read_file("$dir/$_") }
	  grep { /\A(?:Makefile|.*\.(?:[ch]|control|sql))\z/ } sort readdir $list;
}

sub extension_digest ()
{
	return sha256_hex(extension_files());
}

# Make $dir a fresh copy to build in.  False if there is no extension.
sub copy_extension ($dir)
{
	my %files = extension_files();

	remove_dir($dir);
	write_file("$dir/$_", $files{$_}) for keys %files;
	return scalar %files;
}

1;
