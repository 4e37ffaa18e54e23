# Every struct, union and enum in stock's server headers is the same in ours.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Find qw(find);
use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;

my ($stock, $patched) = map { "$ENV{$_}/include/postgresql/server" }
  qw(STOCK_PREFIX PATCHED_PREFIX);
my $dir = PostgreSQL::Test::Utils::tempdir;

# Other platforms, other programs, optional libraries, templates and bare lists
my $not_for_modules = join '|', qw(
  port/\w+/ win32 cygwin darwin solaris bsd snowball/ fe_utils/ extension/ jit/[lS] plpy plperl ppport
  gssapi be-fe common/logging fe_memutils postgres_fe regex/reg(?:errs|guts|custom) gram\.h
  _template _impl simplehash radixtree _table\.h unicode_norm[_p] syscache_i
  (?:rmgr|kw|lwlock|cmdtag)list nodetags schemapg system_fk_info errcodes);
my @headers;

find(
	{
		no_chdir => 1,
		wanted => sub () { push @headers, s{\A\Q$stock\E/}{}r if /\.h\z/ }
	},
	$stock);
@headers = sort grep { !/$not_for_modules/ } @headers;
append_to_file(
	"$dir/all.c", join '',
	map({ qq{#include "$_"\n} } 'postgres.h', @headers),
	"int exported;\n");

sub library ($name, @includes)
{
	system_or_bail(
		qw(cc -w -g -fno-eliminate-unused-debug-types -D_GNU_SOURCE -shared -fPIC),
		(map { "-I$_" } @includes), '-o', "$dir/$name.so", "$dir/all.c");
	return "$dir/$name.so";
}

my $reference = library('stock', $stock);

# What abidiff says has been changed or removed.  Types may be added.
sub differences (@includes)
{
	my ($report, $errors) = run_command(
		[
			qw(abidiff --non-reachable-types),
			$reference,
			library('other', @includes)
		]);

	return $errors . ($report =~ /^ *\[[CD]\] /m ? $report : '');
}

cmp_ok(scalar @headers, '>', 600, 'stock has its headers');
is(differences($patched), '', 'no type differs');

make_path("$dir/grown/storage");
append_to_file("$dir/grown/storage/smgr.h",
	slurp_file("$patched/storage/smgr.h") =~
	  s/(?=\} SMgrRelationData;)/int more;/r);
like(
	differences("$dir/grown", $patched),
	qr/'int more', at offset/,
	'a field at the end of a struct would be noticed');

done_testing();
