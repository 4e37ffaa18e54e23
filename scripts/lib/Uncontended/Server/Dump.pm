package Uncontended::Server::Dump;

# A set-up file in any form that pg_dump writes, and what it takes for granted.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename qw(dirname);
use File::Spec;
use List::Util                qw(first uniq);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(open_file);
use Uncontended::Sys::Run     qw(try_run);

our @EXPORT_OK =
  qw(dump_format harmless_errors plain_sql survey with_c_locale);

my $name = qr/"(?:[^"]|"")+"|[\w\$\x80-\xFF]+/a;
my $names = qr/(?:$name)(?:\s*,\s*(?:$name))*/;
my $copies = 0;

# The programs that unpack a file, by its first bytes.
my %packers = (
	gzip => qr/\A\x1F\x8B/,
	zstd => qr/\A(?:\x28\xB5\x2F\xFD|\x50\x2A\x4D\x18)/,
	lz4 => qr/\A\x04\x22\x4D\x18/,
	bzip2 => qr/\ABZh\d/,
	xz => qr/\A\xFD7zXZ\0/);

# As the first choice of a pattern, this keeps the others out of quoted names.
my $past_quoted = qr/"[^"'\n]*(?:'\w[^"'\n]*)?"(*SKIP)(*FAIL)/;

# What a statement can show, each with patterns that capture names.
my %patterns = (
	roles => [
		qr/\A(?:ALTER|CREATE)\b.*\bOWNER\s+TO\s+($name)/is,
		qr/\ACREATE\s+DATABASE\b.*\bOWNER\b[\s=]*($name)/is,
		qr/\A(?:GRANT|ALTER\s+DEFAULT|(?:CREATE|ALTER)\s+POLICY)\b.*?\sTO\s+(?:GROUP\s+)?($names)/is,
		qr/\A(?:REVOKE|ALTER\s+DEFAULT)\b.*?\sFROM\s+(?:GROUP\s+)?($names)/is,
		qr/\b(?:FOR\s+ROLE|GRANTED\s+BY|MAPPING\s+FOR)\s+($names)/i,
		qr/\A(?:SET\s+ROLE|ALTER\s+ROLE|(?:SET|CREATE\s+SCHEMA)\b.*\bAUTHORIZATION)\s+('[^']+'|$name)/i
	],
	made_roles =>
	  [qr/\bCREATE\s+(?:ROLE|USER(?!\s+MAPPING)|GROUP)\s+($name)/i],
	role_grantors => [qr/\AGRANT\s+$name\s+TO\b.*\bGRANTED\s+BY\s+($name)/is],
	locales => [
		map { qr/\ACREATE DATABASE .* $_ = ('[^']+')/ }
		  qw(LOCALE LC_COLLATE LC_CTYPE)
	],
	made_databases => [qr/\bCREATE\s+DATABASE\s+($name)/i],
	dropped_databases =>
	  [qr/\ADROP\s+DATABASE\s+(?:IF\s+EXISTS\s+)?($name)/i],
	tablespaces => [
		qr/\ASET\s+default_tablespace\s*=\s*($name)/i,
		qr/\A(?:CREATE|ALTER)\s+(?:UNIQUE\s+)?(?:DATABASE|TABLE|INDEX)\b.*\sTABLESPACE\b[\s=]+($name)/is
	],
	made_tablespaces => [qr/\ACREATE\s+TABLESPACE\s+($name)/i],
	outside_tablespaces =>
	  [qr/\ACREATE\s+TABLESPACE\s+($name).*\bLOCATION\s+'[^']/is],
	pgbench_tables =>
	  [qr/\b(pgbench_(?:accounts|branches|tellers|history))\b/i],
	made_pgbench_tables => [
		qr/\ACREATE\s+(?:UNLOGGED\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:$name\.)?"?(pgbench_(?:accounts|branches|tellers|history))\b/i
	],
	session_settings => [qr/\ASET\s+(?!LOCAL\b)($name)/i]);

sub head_of ($path)
{
	read open_file($path), my $head, 2048;
	return $head;
}

# "plain", "archive" for what pg_restore reads, or the program that packed it.
sub dump_format ($path)
{
	return 'archive' if -f "$path/toc.dat";
	fail(
		"$path is a folder or a pipe, and not a dump",
		'Name a file of SQL, or what pg_dump wrote.') if -d $path || -p _;
	my $head = head_of($path);
	my $packer = first { $head =~ $packers{$_} } keys %packers;

	return $packer if $packer;
	return 'archive' if $head =~ /\A(?:PGDMP|toc\.dat\0)/;
	fail("$path is in UTF-16", 'Save it as UTF-8.')
	  if $head =~ /\A(?:\xFF\xFE|\xFE\xFF)/;
	fail("$path is neither SQL nor a dump", 'Unpack it first.')
	  if $head =~ /\0/;
	return 'plain';
}

# The path of its SQL: itself, or a file in the scratch folder.
sub plain_sql ($path, $prefix, $scratch)
{
	my $format = dump_format($path);
	my $plain = $scratch->dir . '/dump' . ++$copies;
	my @command =
	  $format eq 'archive'
	  ? ("$prefix/bin/pg_restore", qw(--no-subscriptions --file=-))
	  : ($format, '-dcf');

	return $path if $format eq 'plain';
	my ($ok, undef, $err) = try_run(
		[ @command, $path ],
		env => { LD_LIBRARY_PATH => "$prefix/lib" },
		to => $plain,
		tied => 1);

	fail(
		"cannot unpack $path:\n$err",
		"Check that it is whole, that $command[0] is installed, and the free space."
	) unless $ok;
	return plain_sql($plain, $prefix, $scratch);
}

# If pg_dump wrote this SQL, a pattern for the errors that it gives in any new
# cluster: it drops what is not there, and makes what initdb has made.
sub harmless_errors ($path)
{
	return
	  if head_of($path) !~
	  /^-- PostgreSQL database (?:cluster )?dump|^SELECT pg_catalog\.set_config\('search_path', ''/m;
	return
	  qr/ERROR:  (?:schema "public"|role ".*") already exists|STATEMENT:  (?:ALTER .* )?DROP /;
}

# A copy of a dump in which the databases of these locales get "C" instead.
sub with_c_locale ($path, $scratch, @locales)
{
	my ($in, $copy) = (open_file($path), $scratch->dir . '/dump' . ++$copies);
	my $lacked = join '|', map { quotemeta } @locales;
	my $failed =
	  sub () { fail("cannot write $copy: $!", 'Check the free space.') };

	open my $out, '>:raw', $copy
	  or $failed->();    ## no critic (RequireBriefOpen)
	while (my $line = <$in>)
	{
		$line =~ s/ (?:LOCALE|LC_COLLATE|LC_CTYPE) = \K'(?:$lacked)'/'C'/g
		  if $line =~ /\ACREATE DATABASE .* WITH TEMPLATE = template0 /;
		print {$out} $line;
	}
	close $out or $failed->();
	return $copy;
}

sub unquoted ($word)
{
	return $word =~ /\A(["'])(.*)\1\z/s
	  ? $2 =~ s/""/"/gr
	  : $word =~ tr/A-Z/a-z/r;
}

sub note_statement ($found, $statement)
{
	$statement =~ s/\A\s+//a;
	return if $statement =~ /\ACOMMENT\s+ON\b/i;
	return if $statement =~ /\AINSERT\b/i && $statement !~ /pgbench_/;
	for my $kind (keys %patterns)
	{
		push @{ $found->{$kind} },
		  map { unquoted($_) } map { /('[^']+'|$name)/g }
		  map { $statement =~ $_ } @{ $patterns{$kind} };
	}
	return;
}

# A dump can be far larger than memory, so this goes line by line.
sub note_file ($found, $path, $seen)
{
	my ($in, $pending, $in_data) = (open_file($path), '');

	while (my $line = <$in>)
	{
		if ($in_data)
		{
			$in_data = $line !~ /\A\\\.\r?$/;
			next;
		}
		$line =~
		  s/$past_quoted|\A\xEF\xBB\xBF|(?:\A|\s)--(?:\s.*|[^'"]*)\z//gs;
		if ($line =~ /\A\s*\\(?:i|include)(r|_relative)?\s+(?:'(.+)'|(\S+))/a)
		{
			my $file =
			  File::Spec->rel2abs($2 // $3, $1 ? dirname($path) : ());

			note_file($found, $file, $seen)
			  if -f $file && !$seen->{ join ' ', (stat _)[ 0, 1 ] }++;
		}
		$in_data = $line =~ /\A\s*\\?COPY\b.*\bFROM\s+stdin\b/i;
		$pending .= ($line =~ s/$past_quoted|\\[a-z].*/;/r) . "\n";
		next if $line !~ /[;\\]/;

		my @statements = split /$past_quoted|;/, $pending, -1;
		$pending = pop @statements;
		note_statement($found, s{/\*.*?\*/}{ }gsr) for @statements;
	}
	note_statement($found, $pending);
	return;
}

# The names of each kind in %patterns that these files of SQL hold, with the
# files that they include.  Roles and tablespaces that they make are not
# listed as named.
sub survey (@paths)
{
	my %found = map { $_ => [] } keys %patterns;

	note_file(\%found, $_, {}) for @paths;
	for my $kind (qw(roles tablespaces))
	{
		my %made = map { $_ => 1 } @{ $found{"made_$kind"} },
		  qw(public none default all current_user current_role session_user user);

		$found{$kind} =
		  [ grep { !$made{$_} && !/\Apg_/ } @{ $found{$kind} } ];
	}
	return { map { $_ => [ uniq @{ $found{$_} } ] } keys %found };
}

1;
