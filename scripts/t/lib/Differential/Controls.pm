package Differential::Controls;

# The test's end of scripts/c/hold-time.c.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Fcntl                   qw(:flock O_CREAT O_RDWR);
use File::Basename          qw(dirname);
use PostgreSQL::Test::Utils qw(append_to_file system_or_bail);

sub control_file ($path)
{
	sysopen my $file, $path, O_CREAT | O_RDWR or die "cannot open $path: $!";
	return $file;
}

sub new ($class)
{
	my $dir = PostgreSQL::Test::Utils::tempdir;
	my $self = bless {
		dir => $dir,
		ahead => 0,
		map { $_ => control_file("$dir/$_") } qw(flush clock)
	}, $class;

	system_or_bail(qw(cc -O2 -D_GNU_SOURCE -shared -fPIC -o),
		"$dir/hold-time.so", dirname(__FILE__) . '/../../../c/hold-time.c');
	$self->move_clock(0);
	return $self;
}

sub start_server ($self, $node)
{
	local @ENV{qw(LD_PRELOAD HOLD_TIME_DIR)} =
	  ("$self->{dir}/hold-time.so", $self->{dir});

	return $node->start;
}

sub hold_flushes ($self, $held)
{
	flock $self->{flush}, $held ? LOCK_EX : LOCK_UN or die "cannot lock: $!";
	$self->{held} = $held;
	return;
}

sub flushes_are_held ($self)
{
	return $self->{held};
}

sub move_clock ($self, $seconds)
{
	sysseek $self->{clock}, 0, 0;
	syswrite $self->{clock}, pack 'q', $self->{ahead} += $seconds
	  or die "cannot move the clock: $!";
	return;
}

sub signal_at_commit ($self, $pid, $number)
{
	return append_to_file("$self->{dir}/$pid.$number", '');
}

sub forget_signals ($self)
{
	return unlink glob "$self->{dir}/[0-9]*";
}

1;
