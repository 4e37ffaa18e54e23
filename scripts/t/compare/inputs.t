# Comparing real servers: untidy input works, and bad input gives its cause.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(compare leftovers refused results script tmp);
use Test::More;
use Uncontended::Sys::Files qw(make_dir read_file);
use Uncontended::Sys::Run   qw(run);

# An installation under a private home, in a folder with a space.
my $home = make_dir(tmp() . '/private home');
chmod 0700, $home;
run([ 'cp', '-R', $ENV{PATCHED_PREFIX}, "$home/my build" ]);

my $clean = "\\set n random(1, 9)\nSELECT :n + 1.5\n  FROM mine;\n";
my $name = q{=a<b> "it's".sql};
my $decoy = make_dir(tmp() . '/decoy');
script('decoy/libpq.so.5', 'not a library');
script('my setup.sql',
	"\xEF\xBB\xBFCREATE TABLE IF NOT EXISTS mine AS\r\nSELECT 1;\r\n");

my %german = (LOCPATH => make_dir(tmp() . '/locales'), LC_ALL => 'de_DE');
run([ qw(localedef -i de_DE -f ISO-8859-1), "$german{LOCPATH}/de_DE" ]);
is(run([qw(locale decimal_point)], env => \%german),
	",\n", 'we have a locale with a decimal comma');

chdir $home or die "cannot enter $home: $!";
my $run = compare(
	[
		'--test',
		"$home/my build",
		'--workload',
		script($name, "\xEF\xBB\xBF" . $clean =~ s/\n/\r\n/gr),
		'--setup',
		tmp() . '/my setup.sql',
		'--clients',
		'1,2',
		'--set',
		"search_path='public,x'",
		'--set-test',
		'work_mem=16MB'
	],
	PGHOST => '/nonexistent',
	PGPORT => 1,
	PGDATA => '/nonexistent',
	PGOPTIONS => '-c no_such_setting=1',
	%german,
	LD_LIBRARY_PATH => $decoy,
	TMPDIR => make_dir(tmp() . '/' . 'long' x 30));
my $results = results($run->{dir});

is($run->{status}, 0, 'a comparison works in a hostile environment')
  or diag $run->{text};
chdir '/';
is((stat $home)[2] & 0777, 0700, 'and leaves a private home private');
is($results->{plan}{workloads}[0]{script},
	$clean, 'CRLF and a BOM make no difference');
is( join(' ', map { $_->{side} } @{ $results->{cells}[0]{runs} }),
	'base test test base',
	'runs alternate');
is($results->{sides}{test}{settings}{work_mem},
	'16MB', 'one side has its own setting');
is($results->{sides}{base}{settings}{search_path},
	'public,x', 'and quotes keep a comma');
cmp_ok($results->{cells}[1]{summary}{test}{$_}, '>', 0, "$_ is measured")
  for qw(tps p99_ms server_cpu_us context_switches);
like(
	read_file("$run->{dir}/results.csv"),
	qr/^"'=a<b> ""it's"".sql","search_path=public,x",1,\d+\.\d+,/m,
	'the CSV keeps a name as text, and decimal points');

my $page = read_file("$run->{dir}/report.html");
ok( index($page, '=a&#60;b&#62; &#34;it&#39;s') > 0
	  && index($page, '<b>') < 0,
	'so does the page');
is(scalar(() = $page =~ /<svg/g), 3, 'which has its charts');

my @select = ('--workload', script('one.sql', 'SELECT 1'));
my $bad = refused(
	[
		'--workload',
		script('bad.sql', "-- a; b\nSELECT ';';\n\nSELECT 1 / 0")
	],
	'bad\.sql:4: .*division by zero',
	'a bad script');
is(results($bad->{dir})->{cells}[0]{summary}, undef, 'gets no ratio');
refused([ '--workload', script('my@typo.sql', "SELECT 1;\n\\sett n 1\n") ],
	'my@typo\.sql:2', 'a script that pgbench cannot parse');
refused(
	[
		'--workload',
		script(
			'kill.sql', "COPY (SELECT) TO PROGRAM 'kill -9 \$PPID; sleep 1'")
	],
	'(?:backend died|signal 9)',
	'a server that dies');
refused([ @select, '--set', 'work_mem=1MB,lots' ],
	'work_mem.*lots', 'a bad setting');
refused([ @select, '--set', 'work_mem' ], 'work_mem', 'half a setting');
refused([ @select, '--time', '0,5' ], '--time', 'a decimal comma');
refused([ @select, '--clients', '1000000000' ],
	'open files', 'too many clients');
refused([ @select, '--scale', '1000000000' ], 'MB free', 'too little space');
refused([ @select, '--out', $run->{dir} ], 'not empty', 'a used folder');
refused([ @select, '--base', tmp() ],
	'bin/pgbench', 'a folder that is no installation');
refused([ @select, "--$_", '' ], "--$_ is empty", "an empty --$_")
  for qw(out setup from config data-dir);
refused([ @select, qw(-t 100) ],
	'-T', "a flag of pgbench's that does not fit");

for my $secret ('password=hunter2', "sslpassword = 'hunter2 x'",
	'oauth_client_secret=hunter2')
{
	unlike(
		refused(
			[ @select, '--base', 'host=' . tmp() . " $secret" ], 'secret',
			$secret)->{text},
		qr/hunter2/,
		'which is not printed');
}

make_dir(tmp() . '/old/bin');
chmod 0755,
  script('old/bin/pgbench', "#!/bin/sh\necho 'pgbench (PostgreSQL) 13.9'\n");
refused([ @select, '--client', tmp() . '/old' ],
	'version 13', 'an old pgbench');
refused([qw(--workload tpcb)], 'neither a file', 'an unknown workload');
is_deeply([ leftovers() ], [], 'no cluster is left behind');

done_testing();
