package Uncontended::Server::Dump;

# A set-up file in any form that pg_dump writes, and what it takes for granted.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename qw(dirname);
use File::Spec;
use IO::Uncompress::Gunzip    qw(gunzip);
use List::Util                qw(uniq);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(run);

our @EXPORT_OK = qw(dump_format open_file plain_sql survey);

my $name = qr/"(?:[^"]|"")+"|[\w\$\x80-\xFF]+/a;
my $names = qr/(?:$name)(?:\s*,\s*(?:$name))*/;
my $unpacked = 0;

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

sub open_file ($path)
{
	open my $in, '<:raw', $path
	  or fail("cannot read $path: $!", 'Check its name and permissions.');
	return $in;
}

# "plain", "gzip", or "archive" for what pg_restore reads.
sub dump_format ($path)
{
	return 'archive' if -f "$path/toc.dat";
	fail(
		"$path is a folder, and not a dump",
		"Name a file of SQL, or what pg_dump wrote.") if -d $path;
	read open_file($path), my $head, 512;

	return 'gzip' if $head =~ /\A\x1F\x8B/;
	return 'archive' if $head =~ /\A(?:PGDMP|toc\.dat\0)/;
	fail("$path is in UTF-16", 'Save it as UTF-8.')
	  if $head =~ /\A(?:\xFF\xFE|\xFE\xFF)/;
	fail(
		"$path is neither SQL nor a dump",
		'Unpack it, or compress it with gzip.'
	) if $head =~ /\0|\A(?:BZh\d|\x28\xB5\x2F\xFD|\x04\x22\x4D\x18)/;
	return 'plain';
}

# The path of its SQL: itself, or a file in the scratch folder.
sub plain_sql ($path, $prefix, $scratch)
{
	my $format = dump_format($path);
	my $plain = $scratch->dir . '/unpacked' . ++$unpacked;

	return $path if $format eq 'plain';
	if ($format eq 'gzip')
	{
		## no critic (ProhibitPackageVars)
		gunzip(open_file($path), $plain, MultiStream => 1, Strict => 1)
		  or fail("cannot unpack $path: $IO::Uncompress::Gunzip::GunzipError",
			'Check that it is whole, and the free space.');
		return plain_sql($plain, $prefix, $scratch);
	}
	run([
			"$prefix/bin/pg_restore", '--no-subscriptions',
			"--file=$plain", $path
		],
		env => { LD_LIBRARY_PATH => "$prefix/lib" },
		tied => 1);
	return $plain;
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
