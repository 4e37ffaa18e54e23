# "make edit" and "make export".

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file write_file remove_dir);

my $toy = ToyProject->new;
my ($edit, $patches) = map { $toy->path($_) } qw(edit patches);

sub export_refused ($cause, $name)
{
	my $before = $toy->snapshot($patches);

	like($toy->make('export'), qr/\Afailed\n.*$cause/, $name);
	is_deeply($toy->snapshot($patches), $before, 'and nothing is written');
	return;
}

export_refused('no edit/', 'export needs edit/');
$toy->make(qw(edit export));
my $exported = $toy->snapshot($patches);

remove_dir($edit);
write_file($toy->tmp . '/.gitconfig',
	"[diff]\nnoprefix = true\ncontext = 9\n");
like($toy->make(qw(edit export)), qr/\Aok/, 'a round trip');
is_deeply($toy->snapshot($patches),
	$exported, 'changes no byte, whatever git config says');

write_file("$edit/src/toy.h", "changed\n");
export_refused('uncommitted', 'uncommitted work is not passed over');
$toy->commit($edit, 'fixup! Change wal/two');
export_refused('fix-up', 'a fix-up is refused');
$toy->git($edit, qw(commit --amend -m), "New\n\nStack-patch: ../escape");
export_refused('which patch', 'so is a commit with no usable name');
$toy->git($edit, qw(commit --amend -m), "New\n\nStack-patch: wal/two");
export_refused('two commits', 'and a name used twice');

$toy->git($edit, qw(commit --amend -m), "New\n\nStack-patch: locks/new");
$toy->git($edit, qw(rebase --quiet --onto HEAD~2 HEAD~1));
$toy->make('export');
is( read_file("$patches/series"),
	"base/one.patch\nlocks/new.patch\n",
	'series follows the commits');
ok(-e "$patches/locks/new.patch" && !-e "$patches/wal",
	'and so do the files');

$toy->replace("$patches/locks/new.patch", '+changed', '+pulled');
export_refused('newer than edit', 'newer patches are not overwritten');
$toy->make('edit');
is(read_file("$edit/src/toy.h"), "pulled\n", 'edit catches up with them');

write_file("$edit/src/toy.h", "mine\n");
$toy->replace("$patches/locks/new.patch", '+pulled', '+pulled again');
like(
	$toy->make('edit'),
	qr/\Afailed.*would overwrite/s,
	'but not over unexported work');
is(read_file("$edit/src/toy.h"), "mine\n", 'which is still there');

done_testing();
