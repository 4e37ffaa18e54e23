package Uncontended::Install;

# Copying a finished installation to its prefix.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Find qw(find);
use Uncontended::Command qw(fail);
use Uncontended::Files   qw(make_dir read_file write_file);

our @EXPORT_OK = qw(install_server);

# Files are replaced by renaming, so a running server keeps the ones it has.
sub copy_entry ($from, $to)
{
	if (-l $from)
	{
		unlink $to;
		symlink readlink $from, $to
		  or fail("cannot create $to: $!", 'Check the permissions there.');
	}
	elsif (-d $from)
	{
		make_dir($to);
	}
	else
	{
		write_file($to, read_file($from));
		chmod((stat $from)[2] & 0777, $to);
	}
	return;
}

sub install_server ($from, $prefix)
{
	fail("$prefix holds a PostgreSQL that we did not install",
		'Choose another folder with "./configure --prefix=DIR".')
	  if -e "$prefix/bin/postgres" && !-e "$prefix/share/patches";

	umask 022;
	copy_entry("$from/share/patches", "$prefix/share/patches");
	find(
		{
			no_chdir => 1,
			wanted => sub () { copy_entry($_, $prefix . substr $_, length $from) }
		},
		$from);
	say "Installed in $prefix";
	return;
}

1;
