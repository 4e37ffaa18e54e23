package Uncontended::Build::Install;

# Adding our own programs to a finished build, and copying it to its prefix.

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

our @EXPORT_OK = qw(add_tools install_server);

my $tools = 'share/pgbench-compare';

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

sub add_tools ($prefix)
{
	my $rules = root() . '/contrib/pg_contention/pg_contention--1.0--1.1.sql';

	copy_tree(root() . "/scripts/$_", "$prefix/$tools/$_")
	  for qw(compare pg_preflight lib workloads c/flush-delay.c);
	copy_entry($rules, "$prefix/$tools/advice.sql") if -e $rules;
	link_to("../$tools/compare", "$prefix/bin/pgbench-compare");
	link_to("../$tools/pg_preflight", "$prefix/bin/pg_preflight");
	return;
}

sub install_server ($from, $prefix)
{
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
	add_tools($prefix);
	build_library("$prefix/$tools/c/flush-delay.so");
	say "Installed in $prefix";
	return;
}

1;
