package DebianSystem;

# For tests that are root in the chroot of scripts/package, and nowhere else.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Sys::Files qw(read_file write_file);
use Uncontended::Sys::Run   qw(run);

our @EXPORT_OK = qw(as_user install_stock shell typed);

die "only \"make check-deb\" and \"make check-extensions\" may run this\n"
  unless -e '/project/command';

sub shell ($command)
{
	return run([ qw(sh -ec), $command ],
		env => { DEBIAN_FRONTEND => 'noninteractive' }) =~ s/\n\z//r;
}

sub as_user ($user, $dir, @command)
{
	return [ qw(runuser -u), $user, '--', @command ], dir => $dir;
}

# Type the one command in the manual that matches.
sub typed ($pattern)
{
	my @found = read_file('docs/using.md') =~ /^(apt install .*$pattern.*)/mg;

	die "docs/using.md has not exactly one command for $pattern\n"
	  unless @found == 1;
	return shell($found[0]);
}

# Its clusters have a socket in the chroot, and no port on the network.
sub install_stock (@packages)
{
	write_file('/etc/apt/apt.conf.d/90answers', <<'END');
APT::Get::Assume-Yes "true";
APT::Get::allow-downgrades "true";
APT::Install-Recommends "false";
END
	write_file('/etc/postgresql-common/createcluster.d/private.conf',
		"listen_addresses = ''\n");
	return shell(
		"sh packaging/prepare; apt-get install postgresql-18 @packages");
}

1;
