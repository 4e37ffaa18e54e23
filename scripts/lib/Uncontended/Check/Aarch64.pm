package Uncontended::Check::Aarch64;

# The patched server, cross-compiled for aarch64 and run under qemu-user.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Build::Tree;
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Sys::Files     qw(remove_dir write_file);
use Uncontended::Stack::Project qw(work_dir);
use Uncontended::Sys::Run       qw(run);

our @EXPORT_OK = qw(emulated_prefix);

# Returns an installation whose server is emulated.  Its other programs are
# those of $native: they only start the server and talk to it.
sub emulated_prefix ($native, @modules)
{
	require_packages('aarch64');

	my $build = Uncontended::Build::Tree->new(
		name => 'aarch64',
		alone => 1,
		options => [
			qw(--host=aarch64-linux-gnu CC=aarch64-linux-gnu-gcc CFLAGS=-O0),
			qw(--enable-cassert --enable-injection-points),
			# configure cannot test for this when it cross-compiles.
			'LDFLAGS_EX=-Wl,--export-dynamic',
			'--with-system-tzdata=/usr/share/zoneinfo',
			map { "--without-$_" } qw(ssl icu lz4 zstd readline zlib)
		]);
	my $arm = $build->installed(@modules);
	my $real = work_dir() . '/aarch64/real';
	my $prefix = work_dir() . '/aarch64/mixed';

	remove_dir($_) for $real, $prefix;
	run([ qw(cp -R), $arm, $real ]);
	run([ qw(cp -R), $native, $prefix ]);
	write_file("$prefix/bin/postgres", <<"END");
#!/bin/sh
unset LD_LIBRARY_PATH
exec qemu-aarch64 -L /usr/aarch64-linux-gnu $real/bin/postgres "\$@"
END
	return $prefix;
}

1;
