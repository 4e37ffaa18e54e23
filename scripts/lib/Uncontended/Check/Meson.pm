package Uncontended::Check::Meson;

# The patched tree, built and tested with Meson.
#
# This is also the build that tries 64-byte padding, which needs one of its own.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename            qw(basename);
use List::Util                qw(any uniq);
use Uncontended::Sys::Account qw(give_to_runner);
use Uncontended::Build::Tree;
use Uncontended::Build::Deps qw(require_packages);
use Uncontended::Sys::Files  qw(make_dir remove_dir);
use Uncontended::Sys::Run    qw(jobs);
use Uncontended::Sys::Scratch;
use Uncontended::Stack::Series qw(test_dirs);

our @EXPORT_OK = qw(meson_tests);

# Build afresh, and return the command that tests and its options.
sub meson_tests ()
{
	require_packages('builds');

	my $build =
	  Uncontended::Build::Tree->new(name => 'meson', as_runner => 1);
	my @padding =
	  (any { $_->{name} eq 'locks/padding-option.patch' } $build->patches)
	  ? '-Dlwlock_padding=64'
	  : ();

	$build->sync;
	remove_dir($build->obj);
	give_to_runner(make_dir($build->obj));
	$build->run_step(
		'configuring',
		[
			qw(meson setup --werror -Doptimization=1 -Ddebug=false),
			qw(-Dcassert=true -Dinjection_points=true -Dtap_tests=enabled),
			qw(-Dauto_features=disabled -Dssl=openssl),
			@padding,
			'.',
			$build->src
		]);
	$build->run_step('compiling',
		[ 'ninja', '-j' . jobs(), qw(all testprep) ]);

	return [
		qw(meson test --no-rebuild --print-errorlogs --num-processes),
		jobs(),
		map { '--suite=' . basename($_) }
		  uniq(qw(setup src/test/regress), test_dirs($build->patches))
	  ],
	  $build->how(TMPDIR => Uncontended::Sys::Scratch::short_tmp());
}

1;
