package Uncontended::Build::Debian;

# The tree that Debian's rules have configured, for a profile-guided build.
# Those rules then find the server up to date, and package it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Build::Tree';

use Exporter 'import';
use Uncontended::Build::Guided qw(compile_guided);
use Uncontended::Sys::Files    qw(write_file);

our @EXPORT_OK = qw(guide_package);

sub obj ($self)
{
	return "$self->{dir}/build";
}

sub staged ($self)
{
	my $stage = $self->obj . '/stage';

	$self->make('installing', 'install-world-bin', "DESTDIR=$stage");
	return "$stage/usr/lib/postgresql/18";
}

sub guide_package ($dir)
{
	write_file("$dir/src/Makefile.custom",
		"-include \$(top_builddir)/guided.mk\n");
	my %tree = (name => 'deb', dir => $dir, options => ['CC=gcc']);

	compile_guided(bless \%tree, __PACKAGE__);
	return;
}

1;
