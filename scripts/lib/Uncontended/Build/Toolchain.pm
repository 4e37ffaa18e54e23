package Uncontended::Build::Toolchain;

# What a compiler needs for a profile-guided build.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                ();
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(find_program jobs try_run);

our @EXPORT_OK = qw(toolchain);

# Code that the training never ran is optimised as it would be without one.  All
# but the last thousandth of what it did run counts as hot.
sub gcc_tools ()
{
	return {
		generate => '-fprofile-generate',
		use =>
		  '-Wno-missing-profile -fprofile-partial-training -fprofile-correction -fprofile-use',
		link_time => '-flto='
		  . jobs()
		  . ' --param=hot-bb-count-ws-permille=999 -Werror=missing-profile',
	};
}

sub clang_tools (@cc)
{
	my (undef, $merge) = try_run([ @cc, '-print-prog-name=llvm-profdata' ]);

	chomp $merge;
	fail(
		"--with-pgo needs llvm-profdata, and \"@cc\" has none",
		'Run "make deps EXTRA=pgo-clang", or configure with CC=gcc.'
	) unless -x $merge || find_program($merge);
	return {
		generate => '-fprofile-generate',
		merge => $merge,
		use => '-Qunused-arguments -mllvm -pgso=false -fprofile-use',
		link_time => '-flto=thin -fuse-ld=lld -Wl,-mllvm,-pgso=false',
	};
}

# Returns the flags that { generate } a profile, that { use } it and that
# optimise at { link_time }, and for clang the program to { merge } it.  Fails
# unless a small program builds with them.
sub toolchain ($compiler)
{
	my @cc = split ' ', $compiler;
	my (undef, $macros) = try_run([ @cc, qw(-dM -E -x c -) ]);
	my $is_clang = $macros =~ /\b__clang__\b/;
	my $tools = $is_clang ? clang_tools(@cc) : gcc_tools();
	my $dir = File::Temp->newdir;

	for my $flags ($tools->{generate}, $tools->{link_time},
		$is_clang ? () : '-fprofile-partial-training')
	{
		my ($ok, undef, $err) = try_run(
			[ @cc, split(' ', $flags), qw(-x c - -o probe) ],
			dir => "$dir",
			input => "int main(void) { return 0; }\n");

		fail(
			"--with-pgo needs \"$compiler $flags\" to work:\n$err",
			$is_clang
			? 'Run "make deps EXTRA=pgo-clang", or configure with CC=gcc.'
			: 'Use gcc 10 or later, or clang; or configure without --with-pgo.'
		) unless $ok;
	}
	return $tools;
}

1;
