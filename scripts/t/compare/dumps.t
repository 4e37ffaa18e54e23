# --setup takes whatever pg_dump writes.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(refused report script their_server tmp works);
use Test::More;
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(run);

my $server = their_server('shop');
$server->sql(<<'END');
CREATE ROLE keeper; CREATE ROLE "Night Shift"; CREATE ROLE auditor;
CREATE ROLE "CORP\o'neil; -- x"; GRANT auditor TO keeper;
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE fast LOCATION '';
CREATE TABLE shelf (label text) TABLESPACE fast;
INSERT INTO shelf VALUES ('GRANT ALL ON shelf TO mere_data;'), ('b');
ALTER TABLE shelf OWNER TO keeper;
GRANT SELECT ON shelf TO "Night Shift";
GRANT INSERT ON shelf TO "CORP\o'neil; -- x";
COMMENT ON TABLE shelf IS 'Fill it before you create user keeper';
CREATE POLICY p ON shelf TO auditor USING (true);
END
my @count =
  ('-f', script('count.sql', 'SELECT 1 / (count(*) = 2)::int FROM shelf'));

sub dump_with ($program, $name, @options)
{
	run([
			"$ENV{STOCK_PREFIX}/bin/$program", '--file',
			tmp() . "/$name", @options,
			'-d', $server->conninfo
		],
		$server->client_env);
	return tmp() . "/$name";
}

my %forms = (
	plain => [],
	'with --clean' => ['--clean'],
	'gzipped, with its own database' => [qw(-Z gzip --create)],
	'of the schema public' => [qw(-n public)],
	'packed by zstd' => [qw(-Z zstd)],
	'packed by lz4, with its own database and --clean' =>
	  [qw(-Z lz4 --create --clean -n public)],
	custom => ['-Fc'],
	directory => ['-Fd']);
for my $form (sort keys %forms)
{
	my $run = works(
		[
			@count, '--setup', dump_with('pg_dump', $form, @{ $forms{$form} })
		],
		$form);

	like(
		report($run),
		qr/roles made for the set-up: keeper, auditor, Night Shift, CORP\\o'neil; -- x tablespaces .*: fast/,
		'gets its roles and tablespaces');
}
works(
	[
		@count, '--setup',
		dump_with('pg_dumpall', 'all', qw(--no-tablespaces --clean))
	],
	"pg_dumpall's, with --clean and a role that is a member of another");

my $abroad = read_file(dump_with('pg_dump', 'own', '--create')) =~
  s/ LOCALE = 'C'/ LOCALE = 'xx_YY.UTF-8'/r;
like(
	report(
		works(
			[ @count, '--setup', script('abroad', $abroad) ],
			'a database whose locale is not here')),
	qr/replaced by C: xx_YY\.UTF-8/,
	'and the report says so');
works(
	[
		@count,
		'--setup',
		script(
			'windows',
			"\xEF\xBB\xBF" . read_file(tmp() . '/plain') =~ s/\n/\r\n/gr)
	],
	'a dump with a BOM and CRLF');

my $altered =
  read_file(tmp() . '/with --clean') =~ s/^CREATE POLICY/CREATE PALACE/mr;
my $line = 1 + substr($altered, 0, index $altered, 'PALACE') =~ tr/\n//;
refused(
	[ @count, '--setup', script('altered', $altered) ],
	"altered:$line: ERROR:  syntax",
	'a real error among the harmless ones of a dump');
works(
	[
		@count,
		'--setup',
		script('first.sql', 'CREATE TABLE shelf AS SELECT 1 AS n;'),
		'--setup',
		script('second.sql', 'INSERT INTO shelf VALUES (2);')
	],
	'two set-ups run in their order');

run([
		'gzip',
		script(
			'broken.sql',
			"SELECT 1;\n\nCREATE ROLE r PASSWORD 'hunter2' NONSENSE;\n")
	]);
unlike(
	refused(
		[ @count, '--setup', tmp() . '/broken.sql.gz' ],
		'broken\.sql\.gz:3: ERROR',
		"an error names the user's file and line")->{text},
	qr/hunter2/,
	'and no password');
refused(
	[
		@count, '--setup',
		script('cut.gz', substr read_file(tmp() . '/broken.sql.gz'), 0, 40)
	],
	'cannot unpack',
	'a dump that is cut short');
refused(
	[
		@count,
		'--setup',
		script('space.sql', "CREATE TABLESPACE t LOCATION '" . tmp() . "';")
	],
	'outside',
	'a tablespace outside the clusters');

done_testing();
