# A profile-guided installation is one, and its flags stay out of sight.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../../lib", "$RealBin/../../lib";

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $prefix = $ENV{PATCHED_PREFIX};
my $flags = qr/-flto|-fprofile|-fuse-ld/;

sub output_of (@command)
{
	return (run_command(\@command))[0];
}

# gcc sets apart the code that a profile shows to be hot.
my ($ours, $plain) = map {
	my %at = reverse output_of('nm', "$_/bin/postgres") =~
	  /^(\w+) T (PortalRun|PinBuffer|heap_update|btgettuple|SearchCatCache1|add_path|AcceptInvalidationMessages)$/mg;
	my @at = sort { $a <=> $b } map { hex } values %at;
	$at[-1] - $at[0];
} $prefix, $ENV{STOCK_PREFIX};

if (output_of("$prefix/bin/pg_config", '--cc') =~ /clang/)
{
	ok(output_of('nm', "$prefix/bin/postgres") =~ /\.llvm\.\d/,
		'static functions were shared at link time');
}
else
{
	cmp_ok(
		$ours, '<',
		0.75 * $plain,
		'hot functions lie closer together than in a plain build');
}
is(slurp_file("$prefix/share/optimisation"),
	"profile-guided\n", 'and it says what it is');
unlike(output_of('nm', "$prefix/$_"),
	qr/gcov|llvm_profile/, "$_ counts no more")
  for qw(bin/postgres lib/postgresql/plpgsql.so);

like(
	output_of("$prefix/bin/pg_config"),
	qr/^CFLAGS = -(?!.*$flags)/ms,
	'pg_config has none of its flags');

my ($in_ours, $in_plain) = map {
	join "\n", sort grep { /$flags/ } split /\n/,
	  output_of(qw(grep -rh -e -f), "$_/lib/postgresql/pgxs")
} $prefix, $ENV{STOCK_PREFIX};
is($in_ours, $in_plain, "nor has PGXS, beyond stock's own");

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
like($node->safe_psql('postgres', 'TABLE pg_config'),
	qr/^CFLAGS\|-(?!.*$flags)/ms, 'nor has the view');

done_testing();
