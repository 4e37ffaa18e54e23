package Uncontended::Check::Lint;

# Linting our own files and those that the patches add or change.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Find qw(find);
use File::Temp ();
use Uncontended::Build::Tree;
use Uncontended::Check::Suites  qw(check_build);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Sys::Files     qw(read_file write_file);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(run try_run);
use Uncontended::Stack::Series  qw(added_files series touched_files);

our @EXPORT_OK = qw(lint_all);

my ($fix, $failures);

sub report ($title, $ok, $output)
{
	say $ok ? 'ok      ' : 'FAILED  ', $title;
	print $output unless $ok;
	$failures += !$ok;
	return;
}

sub lint ($title, $command, @files)
{
	my ($ok, $out, $err) = try_run([ @$command, @files ], dir => root());

	report("$title (" . @files . ' files)', $ok, $out . $err);
	return;
}

sub own_files ()
{
	my @files = map { root() . "/$_" } qw(configure .ci/run);

	find(
		{ no_chdir => 1, wanted => sub () { push @files, $_ if -f } },
		map { root() . "/$_" } qw(scripts contrib packaging));

	# What an earlier release saved is data, whatever its names say.
	@files = sort grep { !m{/t/lib/released/} } @files;
	return @files;
}

sub is_perl ($file)
{
	return $file =~ /\.(?:p[lm]|t)\z/ || read_file($file) =~ /\A#!.*perl/;
}

sub lint_perl ($own, $patched)
{
	my $tidy = File::Temp->newdir;
	my @source = grep { !m{/t/} } @$own;

	run([ qw(perltidy -b -bext=/ -pro=.perltidyrc), @$own ], dir => root())
	  if $fix;
	lint(
		'perltidy',
		[ qw(perltidy --assert-tidy -se -pro=.perltidyrc), "-opath=$tidy/" ],
		@$own,
		@$patched);
	lint('perlcritic', [qw(perlcritic --quiet --profile=.perlcriticrc)],
		@$own, @$patched);
	lint('perl -c',
		[ 'sh', '-ec', 'for f; do perl -Iscripts/lib -c "$f"; done', 'sh' ],
		@source);
	return;
}

sub lint_layout ($build, $own, $patched)
{
	my $tool = $build->obj . '/src/tools/pg_bsd_indent';
	my @typedefs = map { read_file($_) =~ /^\} (\w+);$/mg } @$own;
	my @pgindent = (
		$^X,
		$build->src . '/src/tools/pgindent/pgindent',
		"--indent=$tool/pg_bsd_indent",
		'--typedefs=' . $build->src . '/src/tools/pgindent/typedefs.list',
		'--excludes=/dev/null',
		"--list-of-typedefs=@typedefs");

	run([ qw(make -C), $tool ], $build->how);
	run([ @pgindent, @$own ], dir => root()) if $fix;
	lint('pgindent', [ @pgindent, qw(--check --diff) ], @$own, @$patched);
	return;
}

# With and without assertions, since each hides warnings from the other.
sub lint_warnings ($build, $own, $patched)
{
	my ($warnings) =
	  read_file($build->obj . '/src/Makefile.global') =~ /^CFLAGS = (.*)/m;
	my @flags = (
		qw(-fsyntax-only -Werror -D_GNU_SOURCE -DHAVE_LWLOCK_COUNTERS -DHAVE_PLAN_REUSE_STATS),
		split(' ', $warnings),
		map { ('-I' . $build->obj . "/$_", '-I' . $build->src . "/$_") }
		  qw(src/include src/interfaces/libpq src/backend/nodes src/backend/utils/misc src/bin/pgbench)
	);
	my @files = grep { /\.c\z/ } @$own, map { $build->src . "/$_" } @$patched;

	lint("gcc -Werror, $build->{name}", [ 'gcc', @flags ], @files);

	# The one result of configure that is gcc's alone.
	my $for_clang = File::Temp->newdir;
	write_file("$for_clang/pg_config.h",
		read_file($build->obj . '/src/include/pg_config.h') =~
		  s/gnu_printf/printf/gr);
	push @flags,
	  qw(-Wno-unknown-warning-option -Wno-ignored-optimization-argument);
	lint("clang -Werror, $build->{name}",
		[ 'clang', "-I$for_clang", @flags ], @files);
	return;
}

# The manual, against its DTD: this finds a broken link or a misplaced element.
sub lint_manual ($build)
{
	my ($ok, $out, $err) =
	  try_run([qw(make -C doc/src/sgml check XMLLINT=xmllint)], $build->how);

	report('SGML', $ok, $out . $err);
	return;
}

sub lint_all (%how)
{
	($fix, $failures) = ($how{fix}, 0);
	require_packages('lint');

	my $check = check_build();
	my $optimised = Uncontended::Build::Tree->named('patched');
	my @own = own_files();
	my @own_c = grep { /\.[ch]\z/ } @own;
	my @touched_c = grep { /\.[ch]\z/ } touched_files(series());
	my $in_tree = sub (@paths) {
		return map { $check->src . "/$_" } @paths;
	};

	$optimised->installed;
	lint('shellcheck', ['shellcheck'],
		grep { read_file($_) =~ m{\A#!/bin/sh} } @own);
	lint('pyflakes', ['pyflakes3'], grep { /\.py\z/ } @own);
	lint('node --check', [qw(node --check)], $_) for grep { /\.js\z/ } @own;
	lint_perl([ grep { is_perl($_) } @own ],
		[ grep { is_perl($_) } $in_tree->(added_files(series())) ]);
	lint_layout($check, \@own_c, [ $in_tree->(@touched_c) ]);
	lint_warnings($_, \@own_c, \@touched_c) for $check, $optimised;
	lint_manual($check);
	return $failures ? 1 : 0;
}

1;
