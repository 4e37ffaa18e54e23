package Uncontended::Prefixes;

# Building the stack patch by patch.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Build;
use Uncontended::Series qw(series);

our @EXPORT_OK = qw(build_prefix);

# Build and install the first $count patches, and return the installation.
# All prefixes share one tree, so the next call replaces it.
sub build_prefix ($count)
{
	my @patches = series();

	splice @patches, $count;
	say $count ? "Up to $patches[-1]{name}" : 'With no patches';
	return Uncontended::Build->new(name => 'prefix', patches => \@patches)->installed;
}

1;
