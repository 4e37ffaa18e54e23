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
use Uncontended::Sys::Files         qw(make_dir remove_dir);
use Uncontended::Stack::Project     qw(root);
use Uncontended::Sys::Run           qw(run);

our @EXPORT_OK = qw(add_tools install_server);

sub add_tools ($prefix)
{
	my $tools = "$prefix/share/pgbench-compare";
	my @rules = grep { -e } root() . '/contrib/pg_contention/advice.json';

	remove_dir($tools);
	run([
			qw(cp -R --parents compare pg_preflight lib workloads c/flush-delay.c),
			make_dir($tools)
		],
		dir => root() . '/scripts');
	run([ 'cp', $_, $tools ]) for @rules;
	build_library("$tools/c/flush-delay.so");
	run([ qw(chmod -R), 'a+rX', $tools ]);
	run([ qw(ln -sfr), "$tools/compare", "$prefix/bin/pgbench-compare" ]);
	run([ qw(ln -sfr), "$tools/pg_preflight", "$prefix/bin/pg_preflight" ]);
	return;
}

# Files are replaced and not written over, so a running server keeps those that
# it has.  The list of patches goes first, because it marks the folder as ours.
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
	run([ qw(cp -RP --remove-destination --parents), $_, make_dir($prefix) ],
		dir => $from,
		cure => 'Check the permissions and the free space there.'
	) for 'share/patches', '.';
	say "Installed in $prefix";
	return;
}

1;
