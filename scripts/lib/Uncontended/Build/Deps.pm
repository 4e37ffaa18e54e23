package Uncontended::Build::Deps;

# The system packages that a piece of work needs; scripts/deps has the list.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(try_run);

our @EXPORT_OK = qw(require_packages);

# Stop, naming them all, if packages of these groups are missing.  Options for
# configure may follow the groups.
sub require_packages (@groups)
{
	my ($ok, $out, $err) =
	  try_run([ 'sh', root() . '/scripts/deps', '--verify', @groups ]);

	die $out . $err unless $ok;
	return;
}

1;
