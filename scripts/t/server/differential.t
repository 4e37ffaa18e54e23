# Stock and ours do the same on random schedules for several sessions.
#
# Each seed makes one schedule, step by step as it runs on stock, and ours must
# then repeat it.  SEED is the first seed and ROUNDS their number.  STEPS is the
# text of a schedule to run instead.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Differential::Compare qw(difference report run_steps shrink steps_in);
use Differential::Crowds  qw(flush_crowd row_crowd);
use Differential::Mixed
  qw(everything hot_row listeners locks notifiers standbys);
use Differential::Plans qw(repeated_shapes);
use Differential::Run;
use Differential::Server;
use Differential::Snapshots qw(old_snapshots);
use List::Util              qw(pairs);
use PostgreSQL::Test::Utils;
use Test::More;

my $SHORT_ROUND = 50;

# A seed's last digit picks its theme.
my @themes = (
	[ everything => rows => \&everything ],
	[ listeners => rows => \&listeners ],
	[ notifiers => rows => \&notifiers ],
	[ standbys => rows => \&standbys ],
	[ locks => rows => \&locks ],
	[ 'a hot row' => rows => \&hot_row ],
	[ 'a crowd at a row' => rows => \&row_crowd ],
	[ 'a crowd at a flush' => rows => \&flush_crowd ],
	[ 'old snapshots' => jobs => \&old_snapshots ],
	[ 'repeated shapes' => shop => \&repeated_shapes ]);

# A round that meets none of these has stopped testing them.
my @sights = (
	'a notification' => qr/ hears /,
	'a cancel' => qr/due to user request/,
	'a lock timeout' => qr/due to lock timeout/,
	'a statement timeout' => qr/due to statement timeout/,
	'a deadlock' => qr/ERROR 40P01/,
	'a serialization failure' => qr/ERROR 40001/,
	'a refused NOWAIT' => qr/could not obtain lock on row/,
	'a broken foreign key' => qr/ERROR 23503/,
	'a refused role' => qr/ERROR 42501/,
	'a termination' => qr/FATAL 57P01/,
	'a two-phase commit' => qr/gets COMMIT PREPARED/,
	'a wait for a flush' => qr/waits for a flush/,
	'a wait for a standby' => qr/waits in IPC:SyncRep/,
	'a wait behind a notifier' => qr/waits in Lock:object for s/,
	'a wait for a table' => qr/waits in Lock:relation/,
	'a wait for a tuple' => qr/waits in Lock:tuple/);

sub whole_number ($name, $default)
{
	my $value = length $ENV{$name} ? $ENV{$name} : $default;

	BAIL_OUT("$name is \"$value\"; give it a whole number above 0")
	  if $value !~ /\A[1-9]\d{0,8}\z/a;
	return $value;
}

my $first = whole_number(SEED => 1);
my $rounds = whole_number(ROUNDS => $SHORT_ROUND);
my $stock = Differential::Server->new(stock => $ENV{STOCK_PREFIX});
my $ours = Differential::Server->new(ours => $ENV{PATCHED_PREFIX});

sub generate ($seed, $database, $play)
{
	my $run = Differential::Run->new($stock, "database $database");

	srand $seed;
	$play->($run);
	$run->wind_down;
	$run->finish;
	return [ $run->record ];
}

sub same_on_ours ($model, $name, $seconds_to_shrink)
{
	my $difference = difference($ours, $model);

	return 1 if ok(!$difference, $name);

	$difference = shrink($stock, $ours, $difference, $seconds_to_shrink);

	my $text = report($difference);
	my $file =
	  "$PostgreSQL::Test::Utils::log_path/" . ($name =~ s/:.*//r =~ tr/ /-/r);

	append_to_file($file, $text);
	diag $text, "To repeat it: make check-differential SCHEDULE=$file";
	die "our server has failed; see its log\n" if $difference->{broken};
	return 0;
}

if (defined $ENV{STEPS})
{
	my @steps = steps_in($ENV{STEPS})
	  or BAIL_OUT('no steps; see scripts/t/lib/Differential/Run.pm');
	my $model = run_steps($stock, @steps);

	is_deeply([ (map { $_->{step} } @$model)[ keys @steps ] ],
		\@steps, 'each step can be taken on stock');
	same_on_ours($model, 'the schedule: ours does the same', 0);
	done_testing();
	exit;
}

my (%failed, %seen);

for my $seed ($first .. $first + $rounds - 1)
{
	my ($theme, @how) = @{ $themes[ $seed % @themes ] };

	# A hang takes long to tell, and one example of each kind is enough.
	next if $failed{$theme};

	my $model = generate($seed, @how);

	$seen{$_} = 1 for map { @{ $_->{news} } } @$model;
	same_on_ours($model, "seed $seed: $theme", 20) or $failed{$theme} = 1;
}

# The short round is known to meet them all, and a long one is bound to.
my $is_thorough = $rounds >= $SHORT_ROUND * ($first == 1 ? 1 : 10);

for my $sight ($is_thorough && !%failed ? pairs @sights : ())
{
	ok(scalar(grep { $_ =~ $sight->[1] } keys %seen),
		"some schedule has $sight->[0]");
}

done_testing();
