package Uncontended::Server::Portable;

# What pg_dump and pg_dumpall write for the cluster that they read, changed so
# that a new one can load it.  Every line keeps its number.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Server::Config qw(lacks_locale);
use Uncontended::Server::Dump   qw(open_file);
use Uncontended::Sys::Command   qw(fail);

our @EXPORT_OK = qw(portable);

my $header = qr/^-- PostgreSQL database (cluster )?dump\r?$/m;
my $absent = join ' OR ',
  qw(undefined_table undefined_column undefined_object undefined_function
  invalid_schema_name);
my $copies = 0;

sub usable_locale ($locale, $lacked)
{
	return $locale unless lacks_locale({ name => 'lc_', value => $locale });
	push @$lacked, $locale;
	return 'C';
}

# $part is "cluster" among pg_dumpall's roles, "start" before a database's first
# object, and else "objects".
sub mended ($line, $part, $lacked)
{
	$line =~ s{\b((?:LOCALE|LC_COLLATE|LC_CTYPE)(?<!_LOCALE) = ')([^']+)}
	  {$1 . usable_locale("$2", $lacked)}ge
	  if $line =~ /\ACREATE DATABASE .* WITH TEMPLATE = template0 /;
	return $line if $part eq 'objects';

	# Only the superuser that initdb made may grant any role.
	$line =~ s/\A(GRANT .*) GRANTED BY .*;/$1;/ if $part eq 'cluster';

	# --clean drops what a new cluster does not have.
	$line =~
	  s{\A((?:DROP (?!DATABASE|TABLESPACE)|ALTER (?!ROLE).* DROP ).*;)(?=\r?$)}
	  {DO \$clean\$BEGIN $1 EXCEPTION WHEN $absent THEN END\$clean\$;}
	  if $line !~ / IF EXISTS /;
	return $line;
}

# Calls $take with each line, as it should be and as it is, until that returns
# false.  Returns whether it came to the end.
sub each_line ($path, $lacked, $take)
{
	my ($in, $part, $in_data) = (open_file($path), 'objects');

	while (my $line = <$in>)
	{
		if ($in_data)
		{
			$in_data = $line !~ /\A\\\.\r?$/;
			$take->($line, $line) or return 0;
			next;
		}
		$in_data = $line =~ /\ACOPY .* FROM stdin;/;
		$part = 'objects' if $line =~ /\A-- (?:Data for )?Name: /;
		if ($line =~ $header)
		{
			$part = $1 ? 'cluster' : 'start';
		}
		$take->(mended($line, $part, $lacked), $line) or return 0;
	}
	return 1;
}

# The file to load in place of this SQL, which is itself unless it is a dump
# that needs a change, and the locales that gave way to "C".
sub portable ($path, $scratch)
{
	read open_file($path), my $head, 512;
	return $path
	  if $head !~ $header
	  || each_line($path, [], sub ($new, $old) { $new eq $old });

	my $copy = $scratch->dir . '/portable' . ++$copies;
	my $failed =
	  sub () { fail("cannot write $copy: $!", 'Check the free space.') };
	my @lacked;

	open my $out, '>:raw', $copy or $failed->();
	each_line($path, \@lacked, sub ($new, $) { print {$out} $new })
	  or $failed->();
	close $out or $failed->();
	return $copy, @lacked;
}

1;
