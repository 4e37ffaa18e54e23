package Uncontended::Build::Install;

# Copying a finished installation to its prefix.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Find                      qw(find);
use Uncontended::Server::FlushDelay qw(build_library);
use Uncontended::Sys::Command       qw(fail);
use Uncontended::Sys::Files         qw(make_dir read_file write_file);
use Uncontended::Stack::Project     qw(root);

our @EXPORT_OK = qw(install_server);

sub link_to ($target, $path)
{
	unlink $path;
	symlink $target, $path
	  or fail("cannot create $path: $!", 'Check the permissions there.');
	return;
}

# Files are replaced by renaming, so a running server keeps the ones it has.
sub copy_entry ($from, $to)
{
	if (-l $from)
	{
		link_to(readlink $from, $to);
	}
	elsif (-d $from)
	{
		make_dir($to);
	}
	else
	{
		write_file($to, read_file($from));
		chmod((-x $from ? 0755 : 0644), $to);
	}
	return;
}

sub copy_tree ($from, $to)
{
	my $copy = sub () { copy_entry($_, $to . substr $_, length $from) };

	find({ no_chdir => 1, wanted => $copy }, $from);
	return;
}

sub install_server ($from, $prefix)
{
	my $tool = 'share/pgbench-compare';
	my $refuse = sub () {
		my $path = $prefix . substr $_, length $from;

		fail("$path exists, and we did not install it",
			'Choose another folder with "./configure --prefix=DIR".')
		  if !-d && (-e $path || -l $path);
	};

	find({ no_chdir => 1, wanted => $refuse }, $from)
	  unless -f "$prefix/share/patches";

	umask 022;
	copy_entry("$from/share/patches", "$prefix/share/patches");
	copy_tree($from, $prefix);
	copy_tree(root() . "/scripts/$_", "$prefix/$tool/$_")
	  for qw(compare lib workloads);
	build_library(make_dir("$prefix/$tool/c") . '/flush-delay.so');
	link_to("../$tool/compare", "$prefix/bin/pgbench-compare");
	say "Installed in $prefix";
	return;
}

1;
