package Uncontended::Check::Variants;

# Other builds to test: with clang, under sanitizers, and of one subject alone.
#
# Each uses PostgreSQL's configure, and none takes the user's options.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Build::Tree;
use Uncontended::Build::Choices qw(chosen_patches);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Stack::Series  qw(subject_patches subjects);

our @EXPORT_OK = qw(variant_build variant_names variant_patches);

# PostgreSQL frees little at exit, and measures its stack by local addresses.
my %sanitizer_env = (
	ASAN_OPTIONS =>
	  'detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1',
	UBSAN_OPTIONS => 'print_stacktrace=1:abort_on_error=1');

my %variants = (
	clang => sub () {
		require_packages('builds');
		return strict => 1, Uncontended::Build::Tree::for_tests('CC=clang');
	},
	sanitizers => sub () {
		return env => \%sanitizer_env,
		  Uncontended::Build::Tree::for_tests(
			'CC=gcc',
			'CFLAGS=-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all'
		  );
	});

sub variant_names ()
{
	my @builds = sort keys %variants;

	return @builds, subjects();
}

sub variant_patches ($name)
{
	return $variants{$name} ? chosen_patches() : subject_patches($name);
}

# The subjects share one tree, so building one replaces another.
sub variant_build ($name)
{
	my @args =
	  $variants{$name}
	  ? (name => $name, $variants{$name}->())
	  : (
		name => 'subject',
		strict => 1,
		Uncontended::Build::Tree::for_tests('CFLAGS=-O0'));
	my $build = Uncontended::Build::Tree->new(
		alone => 1,
		patches => [ variant_patches($name) ],
		@args);

	$build->installed_for_tests;
	return $build;
}

1;
