package Uncontended::Sys::Options;

# Reading a command line, and checking the values on it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Getopt::Long
  qw(GetOptionsFromArray :config no_ignore_case no_auto_abbrev bundling_override);
use List::Util                qw(any uniq);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(user_path);

our @EXPORT_OK = qw(read_options last_of installation number one_of path);

sub last_of ($what, @values)
{
	warn "warning: $what is given more than once, and only the last counts\n"
	  if uniq(@values) > 1;
	return $values[-1];
}

# Returns the options that Getopt::Long's specifications describe, and then the
# other arguments.  Of an option that takes one value, the last counts.
sub read_options ($specifications, @args)
{
	my %options;

	{
		local $SIG{__WARN__} =
		  sub ($why) { fail(lcfirst $why, 'See --help.') };

		GetOptionsFromArray(\@args, \%options,
			map { s/=s\z/=s@/r } @$specifications);
	}
	for my $name (
		grep { $options{$_} }
		map  { /\A([\w-]+).*=s\z/ } @$specifications)
	{
		$options{$name} = last_of("--$name", @{ $options{$name} });
	}
	return \%options, @args;
}

sub number ($option, $text, $least, $whole = 0)
{
	my $form = $whole ? qr/\A\d+\z/a : qr/\A\d*\.?\d+\z/a;

	fail(
		"--$option is \"$text\"",
		'Give a '
		  . ($whole ? 'whole number' : 'number, with a point for decimals,')
		  . " of at least $least.") if $text !~ $form || $text < $least;
	return 0 + $text;
}

sub one_of ($option, $text, @known)
{
	fail("--$option is \"$text\"", 'Give one of ' . join(', ', @known) . '.')
	  unless any { $_ eq $text } @known;
	return $text;
}

# An unset shell variable must not come to mean the current folder, or the root.
sub path ($option, $text)
{
	fail("--$option is empty", 'Give it a path.') unless length $text;
	return user_path($text);
}

sub installation ($option, $text)
{
	my $prefix = path($option, $text);

	fail("--$option: there is no $prefix/bin/pgbench",
		'Name the prefix of an installation, the folder that holds bin/.')
	  unless -x "$prefix/bin/pgbench";
	return $prefix;
}

1;
